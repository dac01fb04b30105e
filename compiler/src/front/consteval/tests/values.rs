use super::Project;

/// Each line of `values.txt` is code that sets `X`, with `\n` for a line break, and the value that
/// CPython gives it. `values.py` renews those values.
#[test]
fn values_are_cpythons() {
    super::with_stack(|| {
        let mut wrong = Vec::new();
        for line in include_str!("values.txt").lines() {
            let (code, expected) = line.split_once("  # ").unwrap();
            let mut project = Project::script(&code.replace("\\n", "\n"));
            let value = project.value("X");
            if value != expected
                && !(expected == "raises" && value.starts_with("`X` is not a constant"))
            {
                wrong.push(format!("{line}\n{value}"));
            }
        }
        assert!(wrong.is_empty(), "{}", wrong.join("\n\n"));
    });
}

#[test]
fn floats_are_summed_as_since_python_3_12() {
    assert_eq!(Project::script("X = sum([0.1] * 10)").value("X"), "1.0");
}

#[test]
fn limits_are_named() {
    super::with_stack(|| {
        for (code, limit) in [
            ("X = 0\nwhile True: X += 1", "1000000 steps"),
            ("X = [0] * 10**12", "1000000 steps"),
            ("X = 'a'\nfor i in range(99): X += X", "1000000 steps"),
            ("def f(): return f()\nX = f()", "limit of 64"),
            ("def f(n): return n < 1 or f(n - 1) + f(n - 1)\nX = f(50)", "1000000 steps"),
            ("X = 3 ** 10**9", "128 bits"),
            ("X = np.zeros((10**9, 10**9, 10**9))", "1048576 elements"),
            ("a = []\na.append(a)\nX = a == a", "1000000 steps"),
        ] {
            let error = Project::script(&format!("{code}\nY = 2")).error("X");
            assert!(error.contains(limit), "{code}\n{error}");
        }
    });
}

#[test]
fn damaged_code_never_panics() {
    super::with_stack(|| {
        let lines: Vec<_> =
            include_str!("values.txt").lines().filter_map(|it| it.split("  # ").next()).collect();
        let pieces = [
            "0",
            "-1",
            "2**126",
            "-2**126*2",
            "1e308",
            "math.nan",
            "()",
            "[]",
            "None",
            "''",
            "missing.f()",
            "X",
            "1j",
            "np.zeros(0)",
            "np.array(1)",
            "np.eye(2)",
            "np.uint64(2**63)",
            "True",
        ];
        let mut seed = 1u64;
        let mut below = |limit: usize| {
            seed = seed.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
            (seed >> 33) as usize % limit
        };
        let mut known = 0;
        for _ in 0..1500 {
            let mut code = lines[below(lines.len())].replace("\\n", "\n");
            for _ in 0..=below(4) {
                let is_lone = |at: usize| {
                    !code[at - 1..].starts_with(char::is_alphanumeric)
                        && !code[at + 1..].starts_with(char::is_alphanumeric)
                };
                let digits: Vec<_> = code
                    .match_indices(char::is_numeric)
                    .map(|it| it.0)
                    .filter(|&at| is_lone(at))
                    .collect();
                if let Some(&at) = digits.get(below(digits.len().max(1))) {
                    code.replace_range(at..=at, &format!("({})", pieces[below(pieces.len())]));
                }
            }
            let mut project = Project::script(&code);
            known += usize::from(project.evaluator.kernel().is_ok() && project.object("X").is_ok());
        }
        assert!(known > 100, "the damage must leave code that runs");
    });
}
