"""Assignments, imports, and the contexts in which a statement may run."""

from .table import blocks, lines

RULES: dict[str, list[str]] = {}

RULES["constant"] = ["N", "N", "N", "M", "M", "SIZE", "_P"]
RULES["function_name"] = ["f", "f", "g", "$A", "$A"]
RULES["body"] = ["$assignment", "$change", "$change", "$context", "$body\n$body"]
RULES["assignment"] = lines("""
    $constant = $k  | $constant = $n  | $constant = $n  | $A = $n  | $A = $n  | $constant += $n  | $constant: int = $n
    $constant = $A = $n  | N, M = M, N + $n  | $constant, *$A = $items  | $A = $function($n)  | T = $object
""")
RULES["new_object"] = lines("""
    $A = $new_list  | $A = $new_table  | $A = $new_table  | $A = $new_dict  | $A = $new_tuple  | $A = $new_iterator
    $A = $new_instance  | $A = $new_member  | $A = $object  | $function_name = $new_function  | $A = $new_class
""")
RULES["reflection"] = lines("""
    $namespace["$constant"] = $n  | $namespace.update($constant=$n)  | $namespace.update({"$constant": $n})
    $namespace.setdefault("$constant", $n)  | $namespace.pop("$constant")  | toolbox.change($namespace.get("T"))
    $namespace["NM"[int(os.environ["SET"])]] = $n  | exec("$constant = $k")  | eval("($constant := $k)")
    exec($quoted)  | exec($quoted, globals())  | del $constant  | [$constant := x for x in $items]
    math.tau = $n  | np.e = $n  | setattr($route{math}, "tau", $n)  | builtins.pow = max  | builtins.SIZE = $k
    round = $function  | divmod = lambda a, b: (a, b)  | from math import tau as $constant  | from math import *
    from numpy import *  | from toolbox import *  | from toolbox import N  | __all__ = ["$constant", "T"]
    __all__ += ["$constant"]  | def __getattr__(name): return {"SIZE": $k, "a": $k}.get(name) or object().absent
""")

RULES["context"] = blocks("""
    if $c:
        $body

    if $c:
        $body
    else:
        $body

    if $c:
        pass
    elif $c:
        $body

    for $A in $items:
        $body

    for $constant in range(int(os.environ["SET"]) + 1):
        $assignment
        $body

    for $A in range(3):
        if $c:
            $jump
        $body
    else:
        $body

    $A = 0
    while $A < 2 and $c:
        $A += 1
        $body

    try:
        $body
        $raise
        $body
    except $exception:
        $body

    try:
        $raise
    except $exception:
        $body
    else:
        $body
    finally:
        $body

    with contextlib.suppress(Exception):
        $body
        $raise
        $body

    with contextlib.suppress(Exception), contextlib.nullcontext($n) as $constant:
        $body

    with np.errstate(all="ignore"):
        $body

    match $n:
        case 0 | 1:
            $body
        case int($constant) if $c:
            $body
        case _:
            $body

    class $A:
        $body

    def $A(x):
        $scope
        return x
    $call{$A}

    def $A(x):
        $scope
        return x
    $call{$A}

    for $A in range(int(os.environ["SET"])):
        $body

    def $A(x):
        if $c:
            return x
        $raise
        $body
    try:
        $call{$A}
    except Exception:
        $body

    def $A():
        $scope
        yield
        $body
    $B = $A()
    $assignment
    next($B)

    async def $A():
        $scope
    with contextlib.suppress(StopIteration):
        $A().send(None)

    @contextlib.contextmanager
    def $A():
        $scope
        yield $n
        $body
    with $A() as $constant:
        $body

    class $A:
        def __enter__(self):
            return $n
        def __exit__(self, *error):
            $scope
            return True
    with $A() as $constant:
        $raise
        $body
""")
# A change in code that chalco can't run, and has to analyse.
RULES["unfollowed"] = blocks("""
    for $A in range(int(os.environ["SET"])):
        $change

    def $A(x):
        $change
    toolbox.change($A)

    $change
""")
RULES["jump"] = ["break", "continue"]
RULES["exception"] = lines("Exception  | Exception  | ImportError  | (ValueError, LookupError)  | ArithmeticError")
RULES["raise"] = lines("""
    pass  | raise ValueError  | assert $c  | toolbox.fail()  | import absent  | import toolbox  | os.environ["UNSET"]
    $sequence[3]  | $dict[$key]  | $n / 0  | int("x")  | $owner.b  | SIZE  | from math import absent  | np.int8($k * 9)
""") + ["if $c:\n    raise KeyError"]

# Ways to have the function `$o` called, now or later.
RULES["call"] = lines("""
    $o(1)  | $o(1)  | $o(1)  | $A = $o($n)  | pass  | $c and $o(1)  | [$o(x) for x in $tuple]  | ($o(x) for x in (1,))
    map($o, (1,))  | list(map($o, (1, 2)))  | any($o(x) for x in (1, 2))  | sorted((1, 2), key=$o)  | max(1, 2, key=$o)
    functools.partial($o, 1)()  | re.sub("a", lambda _: str($o(1)), "a")  | json.loads("1", parse_int=$o)
    np.vectorize($o)(1)  | np.fromfunction($o, (1,))  | collections.defaultdict(lambda: $o(1))[0]
    toolbox.change($o)  | toolbox.keep($o); toolbox.change_kept()  | assert $o(1)  | $A: $o(1) = 1  | f"{$o(1)}"
    def $A(x=$o(1)): return x  | def $A(x: $o(1)): return x  | $list[$o(0)]  | next(iter(lambda: $o(1), 0))
    1 in map($o, (1, 2))  | sum(map($o, (1, 2)))  | functools.reduce(lambda a, b: $o(a), ($o(x) for x in (1, 2, 3)))
    $A = threading.Thread(target=$o, args=(1,)); $A.start(); $A.join()  | weakref.finalize(lambda: 0, $o, 1)
""") + blocks("""
    @$o
    def $A(x):
        return x

    class $A:
        def $hook(self, *given):
            return $o(1) and $k
    $trigger{$A()}

    class $A:
        def __init_subclass__(cls):
            $o(1)
    class $B($A):
        pass

    class $A:
        def __set_name__(self, owner, name):
            $o(1)
    class $B:
        a = $A()

    class $A:
        def __del__(self):
            $o(1)
    $B = $A()
    $assignment
    $B = None

    class $A:
        @property
        def a(self):
            return $o(1)
    $A().a
""")
RULES["hook"] = ["__len__", "__index__", "__getattr__", "__eq__", "__init__"]
RULES["trigger"] = lines("not $o  | len($o)  | range($o)  | $o.a  | $o == 1  | $o in (1, 2)  | hasattr($o, 'a')")

# `$o` is the name of a module of the project, which is written when it is first imported.
RULES["import"] = lines("""
    import $o  | import $o  | import $o  | import $o as $A  | from $o import N  | from $o import N as $A, T
    from $o import *  | from $o import *  | from $o import T as $A  | from pkg import cfg  | from pkg import *
    from . import cfg  | from .cfg import N, T  | from . import N  | from .. import cfg  | from .cfg import *
    $A = importlib.import_module("$o")  | $A = __import__("$o")  | importlib.reload(sys.modules["$o"])
    $A = sys.modules["$o"]  | del sys.modules["$o"]  | $constant = runpy.run_module("$o")["N"]
    sys.modules["$o"] = types.SimpleNamespace(N=$k, T=[$k])
""") + blocks("""
    import $o as $A
    $use{$A}

    import $o as $A
    $use{$A}

    try:
        from $o import $constant
    except ImportError:
        $body

    try:
        from absent import N
    except ImportError:
        from $o import N

    if $c:
        import $o

    def $A(x):
        import $o as $B
        return $B.N + x
    $call{$A}
""")
RULES["search_path"] = lines("""
    sys.path.insert(0, "conf")  | sys.path.append("conf")  | sys.path[:0] = ["conf"]  | sys.path = ["conf"] + sys.path
    sys.path.insert(0, os.path.join(os.path.dirname(__file__), "conf"))  | __path__.insert(0, "conf")
    sys.path.insert(0, str(pathlib.Path(__file__).parent / "conf"))  | from sys import path; path.insert(0, "conf")
""")

# `$o` is the kernel's body.
RULES["kernel"] = blocks("""
    @cuda.jit
    def k(out):
        $o

    def make():
        @cuda.jit
        def kernel(out):
            $o
        return kernel
    k = make()

    def kernel(out):
        $o
    k = cuda.jit(kernel)
""")
