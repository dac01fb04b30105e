//! Sends annotations to NVTX, and to our own trace.
//!
//! This uses the C functions of NVIDIA's crate. Its safe types allocate for each range, and can't
//! register a string in the global domain. Handles mean something only to the attached tool, so
//! they are kept as integers. A null domain is the global one, or any if no tool is attached.

use std::collections::BTreeMap;
use std::ffi::{CStr, c_char};
use std::ptr;
use std::sync::Mutex;
use std::sync::atomic::{AtomicU32, Ordering};

use nvtx::sys::{self, ColorType, EventAttributes, MessageType, MessageValue, ffi};
use nvtx::{Payload, TypeValueEncodable};
use smallvec::SmallVec;

use super::label::{Name, Number};
use super::trace::{Overlapping, Trace};
use super::{Domain, Label, session};
use crate::lock;

/// Other libraries number their categories in the global domain from 1.
static NEXT_CATEGORY: AtomicU32 = AtomicU32::new(1 << 16);

/// A text with a zero at its end, and spaces for any within it.
struct CText(SmallVec<[u8; 128]>);

impl CText {
    fn new(text: &str) -> CText {
        CText(text.bytes().map(|byte| if byte == 0 { b' ' } else { byte }).chain([0]).collect())
    }

    fn as_ptr(&self) -> *const c_char {
        self.0.as_ptr().cast()
    }
}

fn pointer<T>(handle: usize) -> *mut T {
    ptr::with_exposed_provenance_mut(handle)
}

fn handle(domain: &Domain) -> usize {
    static CREATED: Mutex<BTreeMap<&str, usize>> = Mutex::new(BTreeMap::new());
    let Some(name) = domain.name else { return 0 };
    // SAFETY: the name ends in a zero.
    let create =
        || unsafe { ffi::nvtxDomainCreateA(CText::new(name).as_ptr()) }.expose_provenance();
    *domain.handle.get_or_init(|| *lock(&CREATED).entry(name).or_insert_with(create))
}

fn string(domain: usize, name: &Name) -> usize {
    name.id_in(domain, || {
        // SAFETY: the domain is never destroyed, and the text ends in a zero.
        unsafe { ffi::nvtxDomainRegisterStringA(pointer(domain), CText::new(name.text).as_ptr()) }
            .expose_provenance()
    })
}

fn category(domain: usize, name: &Name) -> u32 {
    name.id_in(domain, || {
        let id = NEXT_CATEGORY.fetch_add(1, Ordering::Relaxed);
        // SAFETY: the domain is never destroyed, and the text ends in a zero.
        unsafe {
            ffi::nvtxDomainNameCategoryA(pointer(domain), id, CText::new(name.text).as_ptr())
        };
        id as usize
    }) as u32
}

/// Calls one of NVTX's functions that take a domain and an event.
fn send<R>(
    function: unsafe extern "C" fn(ffi::nvtxDomainHandle_t, *const EventAttributes) -> R,
    domain: usize,
    label: &Label<'_>,
) -> R {
    let text;
    let (message_type, message) = match label.registered {
        Some(name) => (
            MessageType::NVTX_MESSAGE_TYPE_REGISTERED,
            MessageValue { registered: pointer(string(domain, name)) },
        ),
        None => {
            text = CText::new(label.text);
            (MessageType::NVTX_MESSAGE_TYPE_ASCII, MessageValue { ascii: text.as_ptr() })
        }
    };
    let (color_type, color) = match label.color {
        Some(color) => (ColorType::NVTX_COLOR_ARGB, color.argb),
        None => (ColorType::NVTX_COLOR_UNKNOWN, 0),
    };
    let (payload_type, payload) = match label.payload {
        Some(Number::Signed(number)) => Payload::Int64(number).encode(),
        Some(Number::Unsigned(number)) => Payload::Uint64(number).encode(),
        Some(Number::Single(number)) => Payload::Float(number).encode(),
        Some(Number::Double(number)) => Payload::Double(number).encode(),
        None => Payload::default_encoding(),
    };
    let event = EventAttributes {
        version: sys::NVTX_VERSION as u16,
        size: sys::NVTX_EVENT_ATTRIBUTES_SIZE as u16,
        category: label.category.map_or(0, |name| category(domain, name)),
        colorType: color_type.into(),
        color,
        payloadType: payload_type.into(),
        reserved0: 0,
        payload,
        messageType: message_type.into(),
        message,
    };
    // SAFETY: the domain is never destroyed, the event's handles are of that domain, and its text
    // outlives the call.
    unsafe { function(pointer(domain), &event) }
}

fn in_trace<R>(write: impl FnOnce(&Trace) -> R) -> Option<R> {
    session::get()?.trace.as_ref().map(write)
}

pub(super) fn mark(domain: &Domain, label: &Label<'_>) {
    in_trace(|trace| trace.mark(domain, label));
    send(ffi::nvtxDomainMarkEx, handle(domain), label);
}

/// Returns the domain's handle.
pub(super) fn push(domain: &Domain, label: &Label<'_>) -> usize {
    in_trace(|trace| trace.push(domain, label));
    let domain = handle(domain);
    send(ffi::nvtxDomainRangePushEx, domain, label);
    domain
}

pub(super) fn pop(domain: usize) {
    // SAFETY: the domain is never destroyed.
    unsafe { ffi::nvtxDomainRangePop(pointer(domain)) };
    in_trace(Trace::pop);
}

#[derive(Debug)]
pub(super) struct Started {
    domain: usize,
    id: sys::RangeId,
    traced: Option<Overlapping>,
}

pub(super) fn start(domain: &Domain, label: &Label<'_>) -> Started {
    let (traced, domain) = (in_trace(|trace| trace.start(domain, label)), handle(domain));
    Started { domain, id: send(ffi::nvtxDomainRangeStartEx, domain, label), traced }
}

pub(super) fn end(range: &Started) {
    // SAFETY: the range was started in this domain, which is never destroyed.
    unsafe { ffi::nvtxDomainRangeEnd(pointer(range.domain), range.id) };
    in_trace(|trace| range.traced.as_ref().map(|traced| trace.end(traced)));
}

pub(crate) fn name_thread(name: &str) {
    in_trace(|trace| trace.name_thread(name));
    let name = CText::new(name);
    nvtx::name_current_thread(CStr::from_bytes_until_nul(&name.0).unwrap_or_default().to_owned());
}

/// # Safety
/// `stream` must be a `CUstream`.
#[cfg(feature = "__driver")]
pub(crate) unsafe fn name_stream(stream: *mut std::ffi::c_void, name: &str) {
    // SAFETY: the caller's promise, and the name ends in a zero.
    unsafe { ffi::nvtxNameCuStreamA(stream.cast(), CText::new(name).as_ptr()) };
}
