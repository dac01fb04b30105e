#[derive(Debug)]
pub(crate) enum Opaque {}
