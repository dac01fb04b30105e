//! The `#[gpu_map]` attribute. Its kernels are built and written as any other, and `forms` puts
//! functions of arrays around them.

mod forms;

use chalco_compiler::MapKernel;
use chalco_declaration::{Declaration, Item, Map, Module, Report};
use proc_macro2::TokenStream;
use quote::quote;
use syn::ItemFn;

use crate::{annotate, build, locate, write};

pub fn expand(attribute: TokenStream, tokens: TokenStream, module: &Module) -> TokenStream {
    let mut item: Item = match syn::parse2(tokens.clone()) {
        Ok(item) => item,
        Err(error) => {
            let error = syn::Error::new(error.span(), "`#[gpu_map]` goes on a function");
            let error = error.into_compile_error();
            return quote!(#error #tokens);
        }
    };
    let mut report = Report::default();
    annotate::refuse_on_kernel(&mut item, &mut report);
    let Some(map) = Map::read(attribute, item, &mut report) else { return report.items() };

    let (function, items, leaves_gaps) = kernel(module, &map, MapKernel::Apply, true, &mut report);
    let forms = forms::of_arrays(&map, &function, leaves_gaps);
    let operator = map.reduces.then(|| {
        // After an error, this kernel would only repeat it.
        let (function, items, _) =
            kernel(module, &map, MapKernel::Fold, !report.has_errors(), &mut Report::default());
        forms::operator(&map, &function, &items)
    });
    quote!(#items #forms #operator)
}

/// The function that launches one of the map's kernels, the kernel's other items, and whether any
/// instance can leave bytes of its target unwritten.
fn kernel(
    module: &Module,
    map: &Map,
    kernel: MapKernel,
    compiles: bool,
    report: &mut Report,
) -> (ItemFn, TokenStream, bool) {
    let declaration = map.kernel(kernel, |options, item| {
        Declaration::read_in(module, options, item, &locate, report)
    });
    let built = if compiles { build::build(&declaration, report) } else { None };
    let silent = Report::default();
    let (function, items) =
        write::parts(&declaration, built.as_deref(), if compiles { report } else { &silent });
    let leaves_gaps = built.iter().flatten().any(|compiled| compiled.leaves_gaps);
    (syn::parse2(function).expect("a kernel's wrapper is a function"), items, leaves_gaps)
}
