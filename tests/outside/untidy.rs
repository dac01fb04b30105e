use chalco::prelude::*;

// Laid out badly on purpose. `.ci/package` runs these before and after rustfmt.

#[gpu_kernel]
fn at_the_margin(x:&mut [i64]){py!{
if x[0] > 0:
    if x[1] > 9:
        x[0] = 0

    else:
            x[0] = (70 +
2)
# A comment.
x[0] += 9 // 2
}}

#[gpu_kernel]
fn far_to_the_right(x:&mut [i64]){
                        py!{
                            """A docstring
        of two lines."""
                            for i in range(5):
    # A comment to the left of the code.
                                x[1] += i // 2
                            x[1] *= 3 }
}

#[gpu_kernel]
fn on_one_line(x:&mut [i64]){py!{x[2]=x[2]if x[2]else-1;x[2]**=2}}

#[gpu_kernel]
fn with_tabs(x:&mut [i64]){
			py!{
				for i in range(3):
					if i:
						x[3] += i
					x[3] *= 2
			}
}

pub fn check()->chalco::Result<()>{
let device=Device::cpu();
let mut x=device.upload(&[1,2,3,4])?;
for kernel in [at_the_margin,far_to_the_right,on_one_line,with_tabs]{kernel(device.grid(1,1),&mut x)?;}
assert_eq!(x.to_vec()?,[76,18,9,40]);
Ok(())
}
