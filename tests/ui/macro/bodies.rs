use chalco::prelude::*;

#[gpu_kernel]
fn rust(x: &mut [f32]) {
    x[0] = 1.0;
}

#[gpu_kernel]
fn missing(x: &mut [f32]);

#[gpu_kernel(file = "kernels.py")]
fn both(x: &mut [f32]) {
    py! { x[0] = 1 }
}

#[gpu_kernel(name = "other")]
fn named(x: &mut [f32]) {
    py! { x[0] = 1 }
}

#[gpu_kernel]
fn parentheses(x: &mut [f32]) {
    py!(x[0] = 1)
}

#[gpu_kernel]
fn first_line(x: &mut [f32]) {
    py! { if len(x) > 0:
              x[0] = 1
    }
}

#[gpu_kernel]
fn tabs(x: &mut [f32]) {
    py! {
        if len(x) > 0:
		x[0] = 1
    }
}

macro_rules! substituting {
    ($value:tt) => {
        #[gpu_kernel]
        fn substituted(x: &mut [f32]) {
            py! { x[0] = $value }
        }
    };
}

substituting!(1);

#[gpu_kernel]
fn string_of_two_lines() {
    py! {
        print("""one
        two""")
    }
}

fn main() {}
