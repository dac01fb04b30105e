use super::Project;

/// Each line of `values.txt` is code that sets `X`, with `\n` for a line break, and the value that
/// CPython gives it. `values.py` renews those values.
#[test]
fn values_are_cpythons() {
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
            ("def f():\n f()\n f()\nX = f()", "1000000 steps"),
            ("X = 3 ** 10**9", "128 bits"),
            ("X = np.zeros((10**9, 10**9, 10**9))", "1048576 elements"),
            ("a = []\na.append(a)\nX = a == a", "1000000 steps"),
        ] {
            let error = Project::script(&format!("{code}\nY = 2")).error("X");
            assert!(error.contains(limit), "{code}\n{error}");
        }
    });
}
