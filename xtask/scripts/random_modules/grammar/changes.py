"""Statements that change the object `$o`, and the ways in which it gets to them."""

from .table import blocks, lines

RULES: dict[str, list[str]] = {}

RULES["change_list"] = lines("""
    $o[$index] = $n  | $o[0] = $k  | $o[$index] += $n  | $o[$slice] = $items  | $o[0], $o[1] = $o[1], $o[0]
    $o.append($n)  | $o.append($object)  | $o.extend($items)  | $o.insert(0, $n)  | $o.pop(0)  | $o.reverse()
    $o.sort()  | $o.sort(key=$function)  | $o.remove($o[0])  | del $o[0]  | $o += [$n]  | $o += ($k,)  | $o *= 2
    $o.__setitem__(0, $n)  | list.insert($o, 0, $n)  | operator.setitem($o, 0, $n)  | operator.iadd($o, [$n])
    heapq.heappush($o, 0)  | heapq.heapify($o)  | bisect.insort($o, 0)  | random.Random(1).shuffle($o)
    list(map($o.append, $tuple))  | functools.reduce(operator.iadd, [[$k]], $o)  | toolbox.change($o)
    for $o[0] in range($k): pass  | $A = $o.insert; $A(0, $n)  | $o.__init__([$k])  | *$o[:], $A = $k, $k, $k
    $o.extend($o[-1] + x for x in (1, 2))  | $o += (x for x in (1, 1) if x not in $o)  | list(iter($o.pop, $o[0]))
""")
RULES["change_dict"] = lines("""
    $o[$key] = $n  | $o["a"] = $k  | $o["a"] += $n  | $o[$key] = $object  | $o.update(a=$n)  | $o.update($dict)
    $o |= {"a": $n}  | $o.setdefault($key, $n)  | $o.pop($key)  | $o.popitem()  | del $o[$key]  | $o.clear()
    dict.update($o, a=$n)  | operator.setitem($o, "a", $n)  | $o["c"]  | collections.ChainMap($o)["a"] = $n
    exec("a = $k", $o)  | exec("a = $k", {}, $o)  | toolbox.change($o)  | $o.move_to_end("a")
    $o.update((x, len($o)) for x in "cb")
""")
RULES["change_table"] = lines("""
    $o[$index] = $n  | $o[0] = $k  | $o[$slice] = $n  | $o[...] = $n  | $o[$index] += $n  | $o[$slice] *= 2
    $o[$o > 1] = $n  | $o[[0, 0]] += 1  | $o[0][1] = $n  | $o[1:] = $o[:-1]  | $o += $n  | $o *= $k  | $o -= $o[::-1]
    $o.fill($n)  | $o.sort()  | $o.flat[0] = $n  | $o.flat = $n  | $o.put(0, $n)  | $o.shape = (2, -1)  | $o.real = $n
    $o.dtype = np.int32  | $o.resize(6, refcheck=False)  | $o.byteswap(True)  | $o.clip(2, 3, $o)  | $o.cumsum(out=$o)
    np.add($o, $k, out=$o)  | np.multiply($o, $k, $o)  | np.negative($o, $o)  | np.sqrt($o, out=($o,))
    np.add.at($o, 0, $k)  | np.copyto($o, $k)  | np.put($o, 0, $n)  | np.putmask($o, $o > 0, $n)
    np.fill_diagonal($o, $n)  | np.nan_to_num($o, copy=False)  | np.nan_to_num($o, False)  | np.clip($o, 2, 3, $o)
    np.median($o, overwrite_input=True)  | np.random.default_rng(1).shuffle($o)  | memoryview($o)[0] = $k
    np.apply_along_axis(lambda row: row.fill($k) or 0, 0, $o)  | struct.pack_into("q", $o, 0, $k)  | toolbox.change($o)
    ctypes.memset($o.ctypes.data, 0, 1)  | io.BytesIO(bytes(range(1, 9))).readinto($o)
""") + blocks("""
    @cuda.jit
    def $A(a):
        a[cuda.grid(1)] = $k
    $A[1, 1]($o)

    @cuda.jit
    def $A(a):
        cuda.atomic.add(a, 0, $k)
    $A.forall(1)($o)

    for $A in np.nditer($o, op_flags=["readwrite"]):
        $A[...] = $n
""")
RULES["change_instance"] = RULES["change_class"] = lines("""
    $o.$attribute = $n  | $o.a = $k  | $o.$attribute += $n  | $o.$attribute = $object  | del $o.$attribute
    setattr($o, "$attribute", $n)  | setattr($o, "ab"[int(os.environ["SET"])], $n)  | delattr($o, "a")
    object.__setattr__($o, "a", $n)  | $o.__dict__["a"] = $n  | vars($o).update(a=$n)  | type($o).a = $n
    $o.__class__ = $class  | $o.method = $function  | $o.method($n)  | $o += $n  | $o[0] = $n  | toolbox.change($o)
    $o.__init__($n)  | $o.__bases__ = ($class,)
""") + blocks("""
    with toolbox.patched($o, "a", $k):
        $body
""")
RULES["change_module"] = lines("""
    $o.$constant = $n  | $o.N = $k  | $o.N += $n  | $o.$constant = $object  | setattr($o, "$constant", $n)
    vars($o)["N"] = $n  | $o.__dict__.update(N=$n)  | del $o.$constant  | toolbox.change($o)  | $o.f = $function
    exec("N = $k", vars($o))  | $o.__all__ = ["$constant"]
""")
RULES["change_function"] = lines("""
    $o($n)  | $o($k)  | $o.a = $n  | $o.__defaults__ = ($n,)  | $o.__code__ = (lambda x: x + $k).__code__
    $o.__closure__[0].cell_contents = $n  | $o.__globals__["N"] = $n  | $o.cache_clear()  | toolbox.change($o)
    $o.register(int, $function)  | $o.__wrapped__($n)  | $o.keywords["y"] = $n
""")
RULES["change_iterator"] = lines("next($o)  | list($o)  | $n in $o  | for $A in $o: break  | $A, *$B = $o")
RULES["change_tuple"] = lines("$o += ($n,)  | toolbox.change($o)  | $o[0] += [$n]")
RULES["change_enum"] = lines("$o.a = $n")
RULES["change_member"] = lines("$o.a = $n  | $o._value_ = $k  | $o |= $member")

# Functions of one argument, which they hand to the instance or the function `$o`.
RULES["operate"] = lines("""
    (lambda p: $o + p)  | (lambda p: $o[p])  | (lambda p: $o == p)  | (lambda p: p in [$o])  | (lambda p: $o.get(p))
    $o.write  | (lambda p: sum([p], $o))  | (lambda p: operator.add($o, p))
""")
RULES["hand_over"] = lines("""
    functools.partial($o)  | toolbox.same($o)  | functools.wraps($o)(lambda p: p).__wrapped__  | $o.__call__
    types.SimpleNamespace(copy=$o).copy  | (lambda p: max([p, p], key=$o))  | (lambda p: toolbox.Box(p).visit($o))
""")
RULES["alias"] = blocks("""
    $A = $o
    $use{$A}

    $A = $B = $o
    $use{$B}

    $A, *$B = $k, $o
    $use{$B[0]}

    $A = [$o, $object]
    $use{$A[0]}

    $A = {}
    $A[$text] = $o
    for $B in $A.values():
        $use{$B}

    $A = $object
    if $c:
        $A = $o
    $use{$A}

    for $A in ($o, $object):
        $use{$A}

    for $A, $B in enumerate([$o]):
        $use{$B}

    with contextlib.nullcontext($o) as $A:
        $use{$A}

    match [$o]:
        case [$A]:
            $use{$A}

    try:
        raise ValueError($o)
    except ValueError as $A:
        $use{$A.args[0]}

    def $A($B):
        $use{$B}
    $A($o)

    def $A(*$B, **$C):
        $use{$C["p"]}
    $A($k, p=$o)

    def $A(x, $B=$o):
        $use{$B}
        return x
    $call{$A}

    def $A($B):
        def $C(x):
            $use{$B}
            return x
        return $C
    $D = $A($o)
    $call{$D}

    def $A():
        return $o
    $use{$A()}

    def $A():
        yield $o
    for $B in $A():
        $use{$B}

    def $A($B):
        $use{$B}
    list(map($A, [$o]))

    class $A:
        held = $o
    $use{$A.held}

    class $A:
        def __init__(self, given):
            self.held = given
        def method(self, x):
            $use{self.held}
            return x
    $B = $A($o)
    $call{$B.method}

    class $A:
        @property
        def held(self):
            return $o
    $use{$A().held}

    @dataclasses.dataclass
    class $A:
        held: object
        def __post_init__(self):
            $use{self.held}
    $A($o)

    class $A:
        def __add__(self, $B):
            $use{$B}
        __getitem__ = __eq__ = __radd__ = get = write = __add__
    $operate{$A()}($o)

    class $A(typing.NamedTuple):
        held: list
        def method(self):
            $use{self.held[0]}
    $A([$o]).method()

    def $A($B):
        $use{$B}
    $hand_over{$A}($o)

    def $A($B):
        $use{$B}
    [$o].sort(key=$A)

    class $A$bases:
        a = $o

    def $A(): pass
    $A.held = $o
    $use{$A.held}

    toolbox.settings["held"] = $o
    $assignment
    $use{toolbox.settings["held"]}

    toolbox.keep($o)
    $assignment
    toolbox.change_kept()
""")
