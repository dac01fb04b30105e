//! Launches a kernel as it was recorded, on each device and in each layout, and checks its arrays.

use chalco::Result;
use chalco::prelude::*;

use super::recording::Recording;
use super::{Layout, Placed, in_layouts};

/// Makes a test of each listed kernel of a Python file. Before the arrow are the arrays that it
/// reads, and after it those that it writes, each with its element type and its number of axes.
/// One with no number is a slice of all the recorded elements.
macro_rules! cases {
    ($options:tt recorded in $recorded:literal; $($name:ident $params:tt;)*) => {
        $($crate::harness::cases!(@one $options $recorded $name $params);)*
    };
    (@one $options:tt $recorded:literal $name:ident (
        $($input:ident: $input_type:ty [$input_axes:literal]),* =>
        $($output:ident: $output_type:ty [$output_axes:literal]),*
    )) => {
        $crate::harness::cases!(@test $options $recorded $name
            ($($input: Array<$input_type, $input_axes>),*) ($($output: Array<$output_type, $output_axes>),*));
    };
    (@one $options:tt $recorded:literal $name:ident (
        $($input:ident: $input_type:ty),* => $($output:ident: $output_type:ty),*
    )) => {
        $crate::harness::cases!(@test $options $recorded $name
            ($($input: [$input_type]),*) ($($output: [$output_type]),*));
    };
    (@test ($($option:tt)*) $recorded:literal $name:ident
        ($($input:ident: $input_type:ty),*) ($($output:ident: $output_type:ty),*)
    ) => {
        #[test]
        fn $name() {
            #[chalco::gpu_kernel($($option)*)]
            fn $name($($input: &$input_type,)* $($output: &mut $output_type,)*);

            let text = include_str!(concat!(env!("CARGO_MANIFEST_DIR"), "/", $recorded));
            $crate::harness::replay(text, stringify!($name), &|run| {
                $(let mut $input = run.next_array()?;)*
                $(let mut $output = run.next_array()?;)*
                $name(run.launch(), $(&$input.view(),)* $(&mut $output.view(),)*)?;
                $(run.check($input)?;)*
                $(run.check($output)?;)*
                Ok(())
            });
        }
    };
}
pub(crate) use cases;

/// One launch of a recorded case. Arrays are taken, and later checked, in the kernel's order.
pub struct Run<'a> {
    recording: &'a Recording,
    device: &'a Device,
    layout: Layout,
    taken: usize,
    checked: usize,
}

/// Calls `test` for each device and layout, and once for the sanitizer. It must check all the arrays of the case `name`.
pub fn replay(text: &'static str, name: &str, test: &dyn Fn(&mut Run<'_>) -> Result<()>) {
    let recording = Recording::find(text, name);
    let run = |device: &Device, layout| {
        let mut run = Run { recording: &recording, device, layout, taken: 0, checked: 0 };
        test(&mut run)?;
        assert_eq!(run.checked, recording.arrays.len(), "an array was not checked");
        Ok(())
    };
    let layouts = recording.layouts();
    in_layouts(layouts, run);
    eprintln!("on the sanitizer:");
    run(&Device::sanitizer(), layouts[layouts.len() - 1]).unwrap();
}

impl Run<'_> {
    pub fn launch(&self) -> Launch<'_> {
        self.recording.launch(self.device)
    }

    pub fn next_array<T: Element, const N: usize>(&mut self) -> Result<Placed<T, N>> {
        let array = &self.recording.arrays[self.taken];
        self.taken += 1;
        let shape = if N == 1 { &[array.shape.iter().product()] } else { &array.shape[..] };
        let shape = shape.try_into().expect("the array has the recorded number of axes");
        let bytes = array.bytes_before();
        let elements = bytes.chunks(size_of::<T>()).map(bytemuck::checked::pod_read_unaligned);
        Placed::new(self.device, self.layout, shape, &elements.collect::<Vec<T>>())
    }

    pub fn check<T, const N: usize>(&mut self, array: Placed<T, N>) -> Result<()>
    where
        T: Element + bytemuck::NoUninit,
    {
        self.check_bytes(bytemuck::cast_slice(&array.into_vec()?));
        Ok(())
    }

    fn check_bytes(&mut self, bytes: &[u8]) {
        let differences = self.recording.arrays[self.checked].differences(bytes);
        let (count, first) =
            (differences.len(), differences[..differences.len().min(12)].join("\n"));
        assert!(count == 0, "array {} has {count} wrong numbers:\n{first}", self.checked);
        self.checked += 1;
    }
}
