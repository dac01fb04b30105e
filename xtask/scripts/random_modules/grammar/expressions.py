"""Expressions. The first template of a rule is the one that ends the recursion."""

from .table import lines, words

RULES: dict[str, list[str]] = {}

RULES["operator"] = words("+ + + - - * * / // % & | ^")
RULES["comparison"] = words("== == != < <= > >=")
RULES["attribute"] = ["a", "a", "b"]
RULES["key"] = ['"a"', '"a"', '"a"', '"b"', "1", "1.0", "True", "(1, 2)"]
RULES["index"] = ["0", "0", "1", "-1"]
RULES["slice"] = words(": 1: :2 ::-1 ::2 -2: 1:1")
RULES["dtype"] = lines("""
    np.float64  | np.float32  | np.float16  | np.int64  | np.int32  | np.int8  | np.uint8  | np.uint32  | np.uint64
    int  | float  | bool
""")
RULES["literal"] = lines("""
    $k  | $k  | $k  | $k  | $k  | $k  | $k.5  | (-$k)  | 0.$k  | 0  | 1  | True  | 2.5  | 16777217  | 200  | (-0.0)
    (2**$k)  | $dtype($k)  | $dtype($k.1)  | math.tau  | np.e
""")

RULES["n"] = lines("""
    $literal  | $number  | $number  | $number  | ($n $operator $n)  | ($n $operator $n)  | ($n if $c else $n)
    (-$n)  | (~$n)  | (+$n)  | ($n ** 2)  | ($k ** -1)  | ($n >> 1)  | ($n << 3)  | ($n or $n)  | ($n and $n)  | ($c)
    abs($n)  | int($n)  | float($n)  | round($n)  | round($n, 1)  | round($n, -1)  | divmod($n, $n)[$index]
    pow($n, 2)  | pow($n, 3, $k)  | min($n, $n)  | max($n, $n)  | $dtype($n)  | ($n).real  | ($n).bit_length()
    math.floor($n)  | math.ceil($n)  | math.sqrt($n)  | math.gcd($n, $n)  | math.fmod($n, $n)  | math.copysign(1, $n)
    np.maximum($n, $n)  | np.abs($n)  | np.floor($n)  | np.sqrt($n)  | np.round($n)  | np.clip($n, 3, $k)
    np.sign($n)  | np.array($n).itemsize  | operator.add($n, $n)  | complex($n, $n).imag  | int($text)  | len($text)
    $function($n)  | $function($n)  | $function($k)  | $function(x=$n)  | $function(*[$n])  | ($A := $n)
    len($items)  | sum($items)  | max($items)  | min($items, key=$function)  | math.prod($items)  | $sequence[$index]
    $list.index($n)  | $list.count($n)  | $list.pop()  | next(iter($items))  | next($iterator)
    functools.reduce(lambda a, b: a $operator b, $items)  | any($items)  | all($function(x) for x in $items)
    $dict[$key]  | $dict.get($key, $n)  | $dict.setdefault($key, $n)  | len($dict)  | $dict.pop($key, $n)
    $of_table  | $of_table  | $of_table  | $of_instance  | $of_instance  | $of_instance  | $of_member  | $of_member
    eval("$constant")  | globals().get("$constant", $n)
""")
RULES["of_table"] = lines("""
    $table.sum()  | $table.max()  | $table.mean()  | $table.size  | $table.ndim  | $table.shape[$index]
    $table.strides[$index]  | $table.itemsize  | $table.ravel()[$index]  | $table[$index]  | np.dot($table, $table)
    $new_table.ravel()[$index]  | $new_table.strides[$index]  | $new_table.itemsize  | ($table[$index] $operator $n)
""")
RULES["of_instance"] = lines("""
    $instance.$attribute  | $instance.$attribute  | $class.$attribute  | getattr($owner, "$attribute", $n)
    $instance.method($n)  | $class.method($n)  | $instance($n)  | $instance[$index]  | len($instance)  | sum($instance)
    ($instance $operator $n)  | ($n $operator $instance)  | ($instance + $instance)[0]  | (-$instance)
    float($instance)  | int($instance)  | abs($instance)  | ($instance $comparison $instance)  | (not $instance)
    ($n in $instance)  | isinstance($instance, $class)  | hasattr($owner, "$attribute")
""")
RULES["of_member"] = lines("""
    $member.value  | int($member)  | ($member $operator $n)  | len($enum)  | len($member.name)  | (~$member).value
    ($member | $member).value  | ($member $comparison $member)  | ($member is $member)  | ($member == 1)  | $member.a
    (not $member)  | ($member in $member)  | isinstance($member, int)  | {1: $k, 2: $k}.get($member, 0)
    sum(x.value for x in $enum)  | $sequence[$member]
""")

# Conditions that can be worked out, and those that depend on where the program runs.
RULES["c"] = lines("""
    $unknown  | $unknown  | $unknown  | $unknown  | True  | False  | ($n $comparison $n)  | ($n $comparison $n)
    (not $c)  | ($c and $c)  | ($c or $c)  | ($n < $n <= $n)  | ($n in $items)  | ($key in $dict)  | bool($object)
    ($object is $object)  | ($object == $object)  | ($sequence $comparison $sequence)  | ($text $comparison $text)
    bool($of_member)  | bool($of_instance)  | (($n == $n) is True)
    isinstance($n, $dtype)  | isinstance($object, (tuple, int))  | callable($object)
    (type($n) is $dtype)  | ("$constant" in globals())  | ($table.dtype == $dtype)
    (__name__ == "__main__")  | (__name__ != "__main__")  | typing.TYPE_CHECKING  | cuda.is_available()
""")
RULES["unknown"] = lines("""
    ("SET" in os.environ)  | ("UNSET" in os.environ)  | (os.getenv("SET") == "1")  | (os.getenv("UNSET") is not None)
    toolbox.same(True)  | toolbox.same(False)  | os.path.exists("absent")  | (sys.version_info >= (3, 8))
""")
RULES["text"] = lines("""
    "$k"  | str($n)  | f"{$k}{$constant}"  | ("%d" % $n)  | ($text + $text)  | $text[$slice]  | "{}".format($n)
    os.environ.get("SET", "$k")  | $member.name  | $function.__name__  | __name__
""")

RULES["new_list"] = lines("""
    [$k, $k, $k]  | [$n, $n]  | [$n, $n, $n]  | [$object, $object]  | ([$object] * 2)  | list($items)  | $list[$slice]
    $list.copy()  | ($list + $list)  | [*$items, $n]  | sorted($items)  | sorted($items, key=$function, reverse=$c)
    [$x for x in $items]  | [x for x in $items if $c]  | $table.tolist()  | copy.deepcopy($list)  | copy.copy($list)
    [(lambda x: x + $A) for $A in $items]  | [$function, $function]
""")
RULES["new_tuple"] = lines("""
    ($k, $k)  | ($n, $n, $n)  | ($object, $n)  | tuple($items)  | ($tuple + $tuple)  | $table.shape
""")
RULES["new_dict"] = lines("""
    {"a": $k, "b": $k}  | {"a": $n, $key: $n}  | {"a": $object, "b": $n}  | dict(a=$n, b=$n)  | dict($dict, b=$n)
    {**$dict, $key: $n}  | ($dict | $dict)  | $dict.copy()  | dict.fromkeys("ab", $object)  | dict(zip("ab", $items))
    {x: $x for x in $items}  | collections.defaultdict(int, a=$n)  | collections.OrderedDict(a=$n, b=$n)
    collections.Counter(a=$k)  | collections.ChainMap($dict, $dict)  | types.MappingProxyType($dict)
""")
RULES["new_table"] = lines("""
    np.array([$k, $k, $k, $k])  | np.array([$n, $n], dtype=$dtype)  | np.arange(4.0)  | np.arange(1, 7).reshape(2, 3)
    np.zeros(4)  | np.ones((2, 2), $dtype)  | np.full(4, $n)  | np.linspace(0, $n, 4)  | np.eye(2)
    np.array([np.nan, $k])  | np.array($n)  | np.array($sequence)  | np.asarray($table, dtype=$dtype)  | $table.copy()
    $table.astype($dtype)  | $table.astype($dtype, copy=False)  | np.array($table, copy=None)  | $table[$slice]
    $table[$slice]  | $table.T  | $table.T.copy()  | $table.reshape(2, -1)  | $table.ravel()  | $table.flatten()
    $table[:, 0]  | $table[[1, 0]]  | $table[None]  | np.ascontiguousarray($table)  | np.asfortranarray($table)
    ($table $operator $n)  | ($table $operator $table)  | ($table > $n)  | np.cumsum($table)  | np.zeros_like($table)
    np.concatenate([$table, $table])  | np.where($table > $n, $n, $n)  | np.sqrt($table)  | np.flip($table)
    np.frombuffer($table)  | np.broadcast_to($table, (2, 4))
""")
RULES["new_iterator"] = lines("""
    iter([$k, $k, $k])  | iter($items)  | reversed($sequence)  | map($function, $items)  | filter($function, $items)
    ($x for x in $items)  | (a + b for a, b in zip($items, $items))  | (a * b for a, b in enumerate($items))
    itertools.chain($items, $items)  | itertools.accumulate($items)  | $dict.values()  | $dict.keys()
    (f(0) for f in (lambda x: x + $A for $A in $items))
""")
RULES["new_function"] = lines("""
    (lambda x: x + $k)  | (lambda x: $x)  | (lambda x, y=$n: x + y)  | functools.partial(operator.add, $n)
    $decorator($function)  | functools.partial(lambda y, x: y[0] + x, $sequence)
""")
RULES["new_instance"] = lines("""
    types.SimpleNamespace(a=$k, b=$k)  | $class()  | $class()  | $class($n)  | $class($n, $n)  | $class($object)
    $class(b=$n)  | types.SimpleNamespace(a=$object, b=$n)  | copy.copy($instance)  | $instance._replace(a=$n)
    dataclasses.replace($instance, a=$n)  | ($instance + $instance)  | argparse.Namespace(a=$n)
""")
RULES["new_class"] = lines("""
    type("$A", (), {"a": $k})  | collections.namedtuple("$A", "a b", defaults=($n, $n))  | type($instance)
""")
RULES["new_enum"] = lines("""
    enum.IntEnum("$A", "P Q R")  | enum.Enum("$A", {"P": $n, "Q": $n})  | enum.IntFlag("$A", ["P", "Q"])
    enum.IntEnum("$A", "P Q", start=$k)
""")
RULES["new_member"] = lines("""
    $enum.P  | $enum.Q  | $enum(1)  | $enum["Q"]  | list($enum)[$index]  | ($member | $member)  | (~$member)
""")
RULES["sequence"] = lines("$list  | $list  | $tuple  | $table")
RULES["items"] = lines("$tuple  | $sequence  | $sequence  | $iterator  | range(3)  | range($k, 0, -30)  | {3, 1, $k}")
RULES["owner"] = lines("$instance  | $class  | $module")
RULES["object"] = lines("$list  | $list  | $table  | $table  | $dict  | $tuple  | $instance  | $function")
RULES["x"] = lines("x + $k  | x + $n  | x * $k + $number  | $n - x  | (x if $c else $n)  | $function(x) + 1")

# Other ways to reach the very same object.
RULES["route"] = lines("""
    [$o][0]  | ($k, $o)[1]  | {"a": $o}["a"]  | (lambda: $o)()  | (lambda p: p)($o)  | (lambda p=$o: p)()
    (lambda *p: p[0])($o)  | (lambda **p: p["a"])(a=$o)  | ($o if $c else $object)  | ($object if $c else $o)
    (None or $o)  | ($A := $o)  | next(iter([$o]))  | [p for p in [$o]][0]  | list(zip([$o], "a"))[0][0]
    [$o].pop()  | [$o].copy()[0]  | copy.copy([$o])[0]  | dict(a=$o).get("a")  | {}.get(0, $o)  | max([$o], key=id)
    sorted([$o])[0]  | sum([[$o]], [])[0]  | types.SimpleNamespace(a=$o).a  | typing.cast(object, $o)
    toolbox.same($o)  | toolbox.keep($o)  | operator.itemgetter(0)([$o])  | random.choice([$o])
    collections.deque([$o])[0]  | functools.partial(print, $o).args[0]  | [$k, $o][int(os.environ["SET"])]
    collections.OrderedDict(a=$o)["a"]  | next(itertools.zip_longest([], [0], fillvalue=$o))[0]  | sum([], $o)
    next(iter([]), $o)  | np.array([{"a": $o}])[0]["a"]  | collections.namedtuple("V", "shape")($o).shape
    ([$o] * 2)[1]  | ({"a": $o} | {})["a"]  | {}.setdefault(0, $o)  | next(p for p in [$o])  | slice($o).stop
    toolbox.Box($o).get()  | functools.reduce(lambda a, b: b, [0, $o])
""")
RULES["route_to_table"] = lines("""
    $o[:]  | $o[::-1]  | $o[...]  | $o.T  | $o.view()  | $o.reshape(-1)  | $o.ravel()  | $o.real  | np.asarray($o)
    np.atleast_1d($o)  | np.ascontiguousarray($o)  | np.squeeze($o)  | np.split($o, 1)[0]
    $o.astype($o.dtype, copy=False)  | $o.reshape(2, -1)[0]  | $o[None][0]  | $o[..., None][0]  | $o.conj()
    np.atleast_2d($o)[0]  | next(iter($o.reshape(1, -1)))  | np.array($o, **toolbox.same({"copy": False}))
    np.histogram([1], bins=$o)[1]  | np.diff($o, 0)  | $o[1:].base  | np.lib.stride_tricks.as_strided($o)
""")
RULES["namespace"] = lines("""
    globals()  | globals()  | locals()  | vars()  | vars(sys.modules[__name__])  | (lambda: 0).__globals__
    sys._getframe().f_globals  | inspect.currentframe().f_globals  | $module.__dict__  | vars($module)
    $function.__globals__
""")
RULES["new_module"] = lines("sys.modules[__name__]  | importlib.import_module(__name__)")
