"""The grammar of random modules: for each nonterminal, a list of templates.

| in a template | stands for |
|---|---|
| `$name` | a template of the rule `name`, or what the method `Writer.hole_name` writes |
| `$A`, `$B` … | a fresh identifier, the same throughout the template |
| `$o` | the object that the template is about |
| `$use{alias}` | a change to that object, which is now reached as `alias` |

A template need not suit every value: a statement that raises is dropped, or put under `try`.
"""

from . import changes, definitions, expressions, statements

RULES = expressions.RULES | changes.RULES | definitions.RULES | statements.RULES
