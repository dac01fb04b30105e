//! What a build has to tell rustc: its errors, its warnings and the files that it read.

use std::collections::BTreeSet;
use std::fmt::Display;

use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, quote, quote_spanned};

#[derive(Default)]
pub struct Report {
    errors: Vec<syn::Error>,
    warnings: Vec<(Span, String)>,
    pub files: BTreeSet<String>,
    /// Items that make the build depend on files that are not there.
    pub absent: TokenStream,
}

impl Report {
    pub fn error(&mut self, at: impl ToTokens, message: impl Display) {
        self.keep::<()>(Err(syn::Error::new_spanned(at, message)));
    }

    /// Records the error of `result`, if it has one that is new.
    pub fn keep<T>(&mut self, result: syn::Result<T>) -> Option<T> {
        let key = |error: &syn::Error| format!("{:?}{error}", error.span());
        let record = |error| {
            if !self.errors.iter().any(|old| key(old) == key(&error)) {
                self.errors.push(error);
            }
        };
        result.map_err(record).ok()
    }

    pub fn warn(&mut self, at: Span, message: String) {
        self.warnings.push((at, message));
    }

    pub fn errors(&self) -> &[syn::Error] {
        &self.errors
    }

    pub fn has_errors(&self) -> bool {
        !self.errors.is_empty()
    }

    /// The errors, and mentions of all else that the expansion depends on.
    pub fn items(&self) -> TokenStream {
        let errors = self.errors.iter().map(syn::Error::to_compile_error);
        let (files, absent, mirror) = (&self.files, &self.absent, crate::request::MIRROR);
        quote! {
            #(#errors)*
            #absent
            const _: () = {
                #(let _ = ::core::include_bytes!(#files);)*
                let _ = ::core::option_env!(#mirror);
            };
        }
    }

    /// A statement for each warning. Deprecation is the only one that a stable macro can cause.
    pub fn warnings(&self) -> TokenStream {
        let warning = |(span, note): &(Span, String)| {
            let mention = quote_spanned!(*span=> warning);
            quote!({
                #[deprecated(note = #note)]
                fn warning() {}
                #mention();
            })
        };
        self.warnings.iter().map(warning).collect()
    }
}

/// Fails with a formatted message about some tokens.
#[macro_export]
macro_rules! bail {
    ($at:expr, $($message:tt)*) => {
        return Err(syn::Error::new_spanned($at, format!($($message)*)))
    };
}

pub(crate) use bail;
