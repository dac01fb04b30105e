//! The kernels, helpers and maps of a `#[gpu_module]`.

use crate::{chalco, with_file};

#[test]
fn check_finds_each_member_once() {
    let run = chalco(&["check", "springs.rs"]);
    assert!(run.code == 0 && run.out.ends_with("3 kernels, 3 ok\n"), "{run:?}");
    for found in ["tension at springs.rs:18", "measure at springs.rs:26", "force at springs.rs:35"]
    {
        assert!(run.out.contains(found), "{run:?}");
    }
}

#[test]
fn a_kernel_sees_its_module_with_every_feature_off() {
    let ptx = chalco(&["emit", "springs.rs", "--kernel", "measure"]).out;
    let has = |value: f32| ptx.contains(&format!("0f{:08X}", value.to_bits()));
    assert!(has(4.0) && !has(100.0), "{ptx}");
    let explained = chalco(&["explain", "springs.rs", "--kernel", "measure"]).out;
    assert!(explained.contains("20 |") && explained.contains("length: float32"), "{explained}");
}

#[test]
fn an_error_in_a_helper_has_its_line() {
    let module =
        "#[gpu_module]\nmod m {\n#[gpu_fn]\nfn f(x: f32) -> f32 {\npy! { return x * GAIN }\n}\n}";
    let run = with_file("m.rs", module, &["check"]);
    let text = format!("{}{}", run.out, run.err);
    assert!(run.code != 0 && text.contains("`GAIN`") && text.contains("m.rs:5"), "{run:?}");
}
