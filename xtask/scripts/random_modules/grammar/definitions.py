"""Functions, decorators, classes and enums. Each function that is left in reach takes one number, `x`."""

from .table import blocks, lines

RULES: dict[str, list[str]] = {}

RULES["decorator"] = lines("""
    (lambda f: f)  | (lambda f: lambda x: f(x) + $k)  | functools.cache  | functools.lru_cache(maxsize=1)
    functools.singledispatch  | toolbox.doubled  | toolbox.Rounded  | toolbox.same  | toolbox.keep  | $wrapper
    $wrapper  | $wrapper  | functools.wraps($function)  | np.vectorize
""")
RULES["new_wrapper"] = lines("(lambda f: lambda x: 2 * f(x))")
RULES["decorators"] = ["", "", "", "@$decorator", "@$decorator", "@$decorator\n@$decorator"]
RULES["result"] = blocks("""
    return $x

    return $x

    $scope
    return $x

    if $c:
        return $x
    return $x

    try:
        return $x
    finally:
        $body

    for $A in $items:
        x += $A
        if $c:
            break
    else:
        x = $x
    return x

    $constant = $x
    $body
    return $constant + x
""")
RULES["define_function"] = blocks("""
    $decorators
    def $function_name(x):
        $result

    $decorators
    def $function_name(x):
        $result

    $decorators
    def $function_name(x, y=$n, *, z=$list):
        z.append(x)
        return y + len(z) + z[0]

    def $function_name(x=$k, /, **named):
        return x + len(named)

    def $A(y):
        $decorators
        def $B(x):
            nonlocal y
            y += 1
            return $x + y
        y = y * 2
        return $B
    $function_name = $A($n)

    @functools.singledispatch
    def $A(x):
        $result
    @$A.register($dtype)
    def _(x):
        $result

    def $A():
        yield $n
        $body
        yield from $items
    $B = $A()
""")
RULES["define_wrapper"] = blocks("""
    def wrap_$A(f):
        @functools.wraps(f)
        def wrapper(x):
            x = f(x)
            $result
        return wrapper

    def wrap_$A(f):
        $scope
        return f

    $B = []
    def wrap_$A(f):
        $B.append(f)
        return $B[0]

    class wrap_$A:
        def __init__(self, f):
            self.f = f
        def __call__(self, x):
            return self.f(x) * 2 + $k

    class $B:
        def __init__(self, by):
            self.by = by
        def __call__(self, f):
            by = self.by
            return lambda x: f(x) + by
    wrap_$A = $B($k)
""")

# Only the kernel calls these. They work in float64, where Numba's arithmetic is Python's.
RULES["define_helper"] = blocks("""
    $helper_decorators
    def helper_$A(x):
        return x + $read

    $helper_decorators
    def helper_$A(x, y=$read):
        return $helper(x) + y

    def $B(y):
        $helper_decorators
        def $C(x):
            return x + y + $read
        y += $k
        return $C
    helper_$A = $B($k)

    def helper_$A(x):
        return x + $k
    @overload(helper_$A, target="cuda")
    def $B(x):
        return lambda x: x - $k

    def $B(f):
        g = cuda.jit(device=True)(f)
        return cuda.jit(device=True)(lambda x: 2 * g(x))
    @$B
    def helper_$A(x):
        return x + $read
""")
RULES["new_helper"] = ["abs"]
RULES["helper_decorators"] = ["", "@cuda.jit(device=True)", "@cuda.jit", "@$pure", "@cuda.jit(device=True)\n@$pure"]
RULES["pure"] = lines("(lambda f: lambda x: f(x) + $k)  | toolbox.doubled  | toolbox.Rounded  | toolbox.same")

RULES["bases"] = ["", "", "", "($class)", "($class)", "($class, $class)", "(toolbox.Base)", "(metaclass=toolbox.Meta)"]
RULES["define_class"] = blocks("""
    class $A$bases:
        a = $n
        $members

    class $A$bases:
        $members
    $B = $A()

    @$dataclass
    class $A$bases:
        a: int = $n
        b: float = $field
        $members
    $B = $A($n)

    class $A(typing.NamedTuple):
        a: int = $k
        b: float = $n
        $members
    $B = $A($n)

    class $A(collections.namedtuple("$A", "a b")):
        $members
    $B = $A($n, $n)

    def $B(cls):
        cls.$attribute = $n
        return cls
    @$B
    class $A:
        a = $k
        $members

    class $B(type):
        $method
    class $A(metaclass=$B):
        b = $k

    class $A($builtin):
        $method
    $B = $A($sequence)
""")
RULES["builtin"] = ["list", "tuple"]
RULES["dataclass"] = lines("dataclasses.dataclass  | dataclasses.dataclass(frozen=True, order=True)")
RULES["field"] = lines("""
    $k  | $n  | dataclasses.field(default=$n, compare=False)  | dataclasses.field(default_factory=lambda: $object)
""")
RULES["members"] = ["$method", "$method", "$class_statement", "$class_statement\n$method", "$method\n$method"]
RULES["class_statement"] = lines("b = $n  | b = $object  | N = $k; b = N + 1  | b = [N for _ in 'a'][0]  | $body") + [
    "if $c:\n    $attribute = $n",
    "for $attribute in $items:\n    pass",
    'locals()["$attribute"] = $n',
]
RULES["special"] = lines("""
    method  | method  | __call__  | __add__  | __radd__  | __iadd__  | __mul__  | __rmul__  | __sub__  | __getitem__
    __eq__  | __lt__  | __contains__
""")
RULES["conversion"] = lines("__len__  | __index__  | __int__  | __neg__  | __abs__  | __hash__")
RULES["method"] = blocks("""
    def __init__(self, a=$k, b=$k):
        self.a = a
        self.b = b

    def __init__(self, a=$k, b=$k):
        super().__init__()
        self.$attribute = $object
        $body

    def __post_init__(self):
        object.__setattr__(self, "$attribute", $n)

    def __new__(cls, *given):
        return super().__new__(cls, $k, $k)

    def $special(self, x):
        return self.a + $k

    def $special(self, x):
        $result

    def __add__(self, other):
        return type(self)(self.a + other.a, $k)

    def method(self, x):
        self.a += x
        return super().method(x) if $c else self.a

    def $conversion(self):
        return $k

    def __bool__(self):
        return False

    def __float__(self):
        return $k.5

    def __iter__(self):
        return iter($items)

    def __getattr__(self, name):
        if name in "ab":
            return $n
        raise AttributeError(name)

    def __getattribute__(self, name):
        return $k if name == "a" else object.__getattribute__(self, name)

    def __setattr__(self, name, value):
        object.__setattr__(self, name, value * 2)

    def __init_subclass__(cls):
        cls.$attribute = $n

    @property
    def b(self):
        return self.a + $n

    @functools.cached_property
    def b(self):
        return $n

    @staticmethod
    def method(x):
        $result

    @classmethod
    def method(cls, x):
        cls.a += 1
        return cls.a + x

    class $A:
        def __get__(self, instance, owner):
            return $n
    b = $A()
""")

RULES["enum_base"] = lines("enum.Enum  | enum.IntEnum  | enum.IntEnum  | enum.Flag  | enum.IntFlag  | float, enum.Enum")
RULES["enum_value"] = lines("enum.auto()  | enum.auto()  | enum.auto()  | 0  | 1  | 2  | 4  | $n")
RULES["define_enum"] = blocks("""
    class $A($enum_base):
        $enum_hook
        P = $enum_value
        $enum_extra
        Q = $enum_value
        R = $enum_value
""")
RULES["enum_extra"] = ["", "", "", "S = P", "S = P + 1", "_hidden_ = 3", "__S = 9", "if $c:\n    S = $enum_value"]
RULES["enum_hook"] = [""] * 8 + blocks("""
    def _generate_next_value_(name, start, count, last):
        return count * 2

    def __new__(cls, value):
        member = (int if issubclass(cls, int) else object).__new__(cls)
        member._value_ = value * 2
        return member

    def __init__(self, value):
        self.a = value + $k

    @classmethod
    def _missing_(cls, value):
        return cls.R

    def $special(self, x):
        return $k

    def __bool__(self):
        return self.name == "Q"
""")
