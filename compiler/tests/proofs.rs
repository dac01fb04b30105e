//! Which checks the common shapes of kernels lose, and what they ask of the launch for that.

use std::collections::HashSet;

use chalco_compiler::{Dtype, Element, Options, ParamType};

use crate::project::{compile_files, compile_params, module, module_of};

/// The text of the `proved` version, whose conditions come first.
#[track_caller]
fn proved(body: &str) -> String {
    let outcome = compile_files(&[("k.py", &module("", body))]);
    assert_eq!(outcome.errors, []);
    let ir = outcome.kernel.unwrap().ir;
    ir.split("\n\n").find(|version| version.starts_with("proved")).unwrap().into()
}

/// Nothing is checked or polled, and the conditions on bounds are among those `allowed`.
#[track_caller]
fn assert_proved(body: &str, allowed: &[&str]) {
    let text = proved(body);
    assert!(!text.contains("check #") && !text.contains("polled"), "{text}");
    let is_of_sizes = |it: &str| {
        it.contains("small(")
            || it.contains("== 1")
            || it.contains("214748")
            || it.contains("107374")
    };
    for condition in text.lines().filter_map(|line| line.strip_prefix("  requires ")) {
        assert!(
            is_of_sizes(condition) || allowed.iter().any(|it| condition.contains(it)),
            "{text}"
        );
    }
}

#[test]
fn a_flat_index_is_split_within_the_table_and_with_no_division() {
    for split in ["divmod(i, w)", "i // w, i - i // w * w", "i // w % h, i % w"] {
        let body = format!(
            "i = cuda.grid(1)\nh, w = grid.shape\nif i < grid.size:\n r, c = {split}\n grid[r, c] = 1"
        );
        assert_proved(&body, &["1 <= grid.shape"]);
        assert!(!proved(&body).contains("= div ") && !proved(&body).contains("= rem "));
    }
}

#[test]
fn a_binary_search_stays_in_its_table_and_ends() {
    let search = |end, test, middle, high, after| {
        format!(
            "low, high = 0, len(x){end}\nwhile {test}:\n m = {middle}\n if x[m] < n:\n  low = m + 1\n \
             else:\n  high = m{high}\n{after}"
        )
    };
    let before = "if low > 0:\n x[low - 1] = 0";
    assert_proved(&search("", "low < high", "(low + high) // 2", "", before), &[]);
    assert_proved(&search(" - 1", "low <= high", "low + (high - low) // 2", " - 1", before), &[]);
}

#[test]
fn trees_and_scans_take_a_block_as_large_as_their_array() {
    let start = "s = cuda.shared.array((2, 256), np.float32)\nt = cuda.threadIdx.x\ns[0, t] = n\n";
    let tree = "g = cuda.blockDim.x // 2\nwhile g > 0:\n cuda.syncthreads()\n if t < g:\n  \
                s[0, t] += s[0, t + g]\n g //= 2";
    let scan = "k, g = 0, 1\nwhile g < cuda.blockDim.x:\n cuda.syncthreads()\n if t >= g:\n  \
                s[1 - k, t] = s[k, t - g]\n k, g = 1 - k, g * 2";
    for body in [tree, scan] {
        assert_proved(&format!("{start}{body}"), &["blockDim.x <= 256"]);
    }
}

#[test]
fn a_stuck_proof_costs_one_check_and_asks_nothing_that_launches_miss() {
    let tree = "s = cuda.shared.array(256, np.float32)\nt = cuda.threadIdx.x\ns[t] = n\ng = 1\n\
                while g < cuda.blockDim.x:\n cuda.syncthreads()\n if t % (2 * g) == 0:\n  \
                s[t] += s[t + g]\n g *= 2";
    let pairs = "i = cuda.grid(1)\nif i < len(x) and i % 2 == 0:\n x[i] += x[i + 1]";
    let levels = "i = cuda.grid(1)\nif i < len(grid):\n grid[i, 0] = x[i >> n]";
    for (body, futile) in [(tree, "<= 128"), (pairs, "len(x)"), (levels, "len(x)")] {
        let text = proved(body);
        let conditions: String = text.lines().filter(|line| line.contains("requires")).collect();
        // A loop that is written out repeats its check.
        let sites = text.split("check #").skip(1).map(|rest| rest.split(' ').next());
        assert!(sites.collect::<HashSet<_>>().len() == 1 && !conditions.contains(futile), "{text}");
    }
}

#[test]
fn a_seed_is_not_asked_to_be_small() {
    let text = proved("i = cuda.grid(1)\nif i < len(x):\n x[i] = (n + i) >> 8");
    assert!(!text.lines().any(|line| line.contains("requires") && line.contains(" n")), "{text}");
}

#[test]
fn an_array_that_is_not_used_need_not_be_long_enough() {
    let conditions = |body: &str| {
        let slice = |mutable| ParamType::Slice { element: Element::Number(Dtype::F32), mutable };
        let flag = ParamType::Value(Element::Number(Dtype::Bool));
        let params =
            [("x", slice(true)), ("w", ParamType::Optional(slice(false).into())), ("skips", flag)];
        let source = module_of("x, w, skips", "", &format!("i = cuda.grid(1)\n{body}"));
        let outcome = compile_params(&[("k.py", &source)], params, Options::default());
        let ir = outcome.kernel.unwrap().ir;
        let proved = ir.split("\n\n").find(|version| version.starts_with("proved")).unwrap();
        let all = proved.lines().filter_map(|line| line.strip_prefix("  requires "));
        let bounds = all.filter_map(|it| it.strip_prefix("blockDim.x * gridDim.x <= len"));
        bounds.collect::<Vec<_>>().join(", ")
    };
    for (body, expected) in [
        ("x[i] *= 2 if w is None else w[i]", "(x), (w) or not w_is_some"),
        ("if w is None:\n return\nx[i] = w[i]", "(w) or not w_is_some, (x) or not w_is_some"),
        ("if not skips:\n x[i] = 1", "(x) or 1 <= skips"),
        // A thread goes on after its `TypeError`, and after a branch.
        ("x[i] = w[i]", "(w), (x)"),
        ("if w is not None or skips:\n x[i] = w[i]", "(w), (x)"),
        ("if skips:\n x[i] = 1\nx[i] += 1", "(x)"),
    ] {
        assert_eq!(conditions(body), expected, "{body}");
    }
}
