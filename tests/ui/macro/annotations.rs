use chalco::{annotate, gpu_kernel};

#[annotate]
#[gpu_kernel]
fn above(x: &mut [f32]) {
    py! { x[0] = 1 }
}

#[gpu_kernel]
#[chalco::annotate]
fn below(x: &mut [f32]) {
    py! { x[0] = 1 }
}

#[gpu_kernel]
fn range_inside(x: &mut [f32]) {
    py! {
        let _range = chalco::profile::range("store");
        x[0] = 1
    }
}

#[gpu_kernel]
fn attribute_inside(x: &mut [f32]) {
    py! {
        #[annotate]
        def one():
            return 1

        x[0] = one()
    }
}

#[annotate]
struct NoFunction;

#[annotate]
const fn constant() {}

#[annotate(colour = 1)]
fn unknown_option() {}

#[annotate("one", name = "two")]
fn two_names() {}

#[annotate(payload = "text")]
fn payload_that_is_no_number() {}

fn main() {
    unknown_option();
}
