import triton
import triton.language as tl


def clear(args):
    args["total"].zero_()


def small_enough(configs, args, **_):
    return [config for config in configs if config.kwargs["BLOCK"] <= args["n"]]


@triton.autotune(
    [triton.Config({"BLOCK": size}, num_warps=1, pre_hook=clear) for size in (16, 32, 64)],
    key=["n"],
    prune_configs_by={"early_config_prune": small_enough},
)
@triton.jit
def add_up(x, total, n, BLOCK: tl.constexpr):
    tl.static_assert(BLOCK != 32)
    at = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    tl.atomic_add(total, tl.sum(tl.load(x + at, mask=at < n)))


@triton.heuristics(
    {"BLOCK": lambda args: triton.next_power_of_2(args["n"]), "ODD": lambda args: args["n"] % 2 == 1}
)
@triton.jit
def constants(out, n, BLOCK: tl.constexpr, ODD: tl.constexpr):
    tl.store(out, BLOCK)
    tl.store(out + 1, ODD)


def exact_or_first(configs, args, **_):
    exact = [config for config in configs if config.kwargs["BLOCK"] == args["SIZE"]]
    return exact if exact else [configs[0]]


@triton.autotune(
    [triton.Config({"BLOCK": size}) for size in (16, 32, 64)], [], {"early_config_prune": exact_or_first}
)
@triton.jit
def pruned_together(out, SIZE: tl.constexpr, BLOCK: tl.constexpr):
    tl.store(out, BLOCK)
