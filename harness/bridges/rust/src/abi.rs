//! ABI 2 of `cachetest/store.h`, and the functions through which it reaches a [`Store`].
//!
//! The kit passes valid pointers, which last until the call returns. So they are references here,
//! and the store is a `Box` from `open` to `close`.

use crate::{Call, Error, Key, Method, Result, Space, Store, Time};
use std::ffi::{c_void, CStr, OsStr};
use std::os::raw::{c_char, c_int};
use std::os::unix::ffi::OsStrExt;
use std::panic::{catch_unwind, AssertUnwindSafe};
use std::time::Duration;

const ERROR: c_int = -1;
const OK: c_int = 0;
const NO: c_int = 1;
const FULL: c_int = 2;

#[repr(C)]
struct RawCall {
    timeout_ms: i64,
    error: [u8; 256],
}

#[repr(C)]
struct RawValue {
    data: *const u8,
    size: usize,
}

#[repr(C)]
struct RawSink {
    take: unsafe extern "C" fn(user: *mut c_void, data: *const u8, size: usize),
    user: *mut c_void,
}

#[repr(C)]
struct RawConfig {
    target: *const c_char,
    space: *const c_char,
    dir: *const c_char,
    context: *mut c_void,
}

#[repr(C)]
struct RawTraits {
    flags: u32,
    clock_grain_ms: u32,
    max_value_size: u64,
    capacity: u64,
}

#[repr(C)]
pub struct Driver {
    abi: u32,
    name: *const u8,
    functions: [*const (); 14],
}

/// The kit asks once, and keeps the driver for good.
pub fn driver<S: Store>() -> &'static Driver {
    let listed = |method, function: *const ()| {
        if S::METHODS.contains(&method) {
            function
        } else {
            std::ptr::null()
        }
    };
    Box::leak(Box::new(Driver {
        abi: 2,
        name: Box::leak(format!("{}\0", S::NAME).into_boxed_str()).as_ptr(),
        functions: [
            open::<S> as _,
            close::<S> as _,
            listed(Method::Get, get::<S> as _),
            listed(Method::Set, set::<S> as _),
            listed(Method::Add, add::<S> as _),
            listed(Method::Delete, delete::<S> as _),
            listed(Method::DeleteIf, delete_if::<S> as _),
            describe::<S> as _,
            listed(Method::Prune, prune::<S> as _),
            listed(Method::DropSpace, drop_space::<S> as _),
            listed(Method::Extend, extend::<S> as _),
            listed(Method::Touch, touch::<S> as _),
            listed(Method::Increment, increment::<S> as _),
            listed(Method::Clear, clear::<S> as _),
        ],
    }))
}

/// A panic must not unwind into C. Its message has been printed by now.
fn abort_on_panic<T>(work: impl FnOnce() -> T) -> T {
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|_| std::process::abort())
}

impl RawCall {
    fn answer(&mut self, method: impl FnOnce(Call) -> Result<bool>) -> c_int {
        let timeout = (self.timeout_ms > 0).then(|| Duration::from_millis(self.timeout_ms as u64));
        match abort_on_panic(|| method(Call { timeout })) {
            Ok(true) => OK,
            Ok(false) => NO,
            Err(Error::Full) => FULL,
            Err(Error::Failed(text)) => {
                let size = text.len().min(self.error.len() - 1);
                self.error[..size].copy_from_slice(&text.as_bytes()[..size]);
                self.error[size] = 0;
                ERROR
            }
        }
    }

    /// For a method that never says no.
    fn perform(&mut self, method: impl FnOnce(Call) -> Result<()>) -> c_int {
        self.answer(|call| method(call).map(|()| true))
    }
}

impl RawValue {
    fn bytes(&self) -> &[u8] {
        // SAFETY: data is never null, even when the value is empty.
        unsafe { std::slice::from_raw_parts(self.data, self.size) }
    }
}

impl RawConfig {
    fn space(&self) -> Result<Space<'_>> {
        // SAFETY: each is a C string, but for a target that is null.
        let text = |pointer| unsafe { CStr::from_ptr(pointer) };
        Ok(Space {
            name: text(self.space).to_str()?,
            dir: OsStr::from_bytes(text(self.dir).to_bytes()).as_ref(),
            target: (!self.target.is_null())
                .then(|| text(self.target).to_str())
                .transpose()?,
        })
    }
}

extern "C" fn open<S: Store>(raw: &mut RawCall, config: &RawConfig, store: *mut *mut S) -> c_int {
    raw.perform(|call| {
        let opened = Box::new(S::open(call, config.space()?)?);
        // SAFETY: it points to the kit's place for the store.
        unsafe { store.write(Box::into_raw(opened)) };
        Ok(())
    })
}

extern "C" fn close<S: Store>(store: Box<S>) {
    abort_on_panic(|| drop(store));
}

extern "C" fn describe<S: Store>(store: &S, raw: &mut RawTraits) {
    let traits = abort_on_panic(|| store.traits());
    let claims = [
        traits.shared,
        traits.durable,
        traits.evicts,
        traits.own_clock,
        traits.synced,
        traits.forever,
    ];
    *raw = RawTraits {
        flags: claims
            .iter()
            .enumerate()
            .map(|(bit, &claimed)| u32::from(claimed) << bit)
            .sum(),
        clock_grain_ms: traits.clock_grain_ms,
        max_value_size: traits.max_value_size,
        capacity: traits.capacity,
    };
}

extern "C" fn get<S: Store>(
    store: &S,
    raw: &mut RawCall,
    key: &Key,
    now: Time,
    sink: RawSink,
) -> c_int {
    raw.answer(|call| {
        let found = store.get(call, key, now)?;
        if let Some(value) = &found {
            // SAFETY: take only copies the bytes.
            unsafe { (sink.take)(sink.user, value.as_ptr(), value.len()) };
        }
        Ok(found.is_some())
    })
}

extern "C" fn set<S: Store>(
    store: &S,
    raw: &mut RawCall,
    key: &Key,
    value: RawValue,
    expires: Time,
) -> c_int {
    raw.perform(|call| store.set(call, key, value.bytes(), expires))
}

extern "C" fn add<S: Store>(
    store: &S,
    raw: &mut RawCall,
    key: &Key,
    value: RawValue,
    expires: Time,
    now: Time,
) -> c_int {
    raw.answer(|call| store.add(call, key, value.bytes(), expires, now))
}

extern "C" fn delete<S: Store>(store: &S, raw: &mut RawCall, key: &Key) -> c_int {
    raw.perform(|call| store.delete(call, key))
}

extern "C" fn delete_if<S: Store>(
    store: &S,
    raw: &mut RawCall,
    key: &Key,
    value: RawValue,
) -> c_int {
    raw.answer(|call| store.delete_if(call, key, value.bytes()))
}

extern "C" fn extend<S: Store>(
    store: &S,
    raw: &mut RawCall,
    key: &Key,
    value: RawValue,
    expires: Time,
    now: Time,
) -> c_int {
    raw.answer(|call| store.extend(call, key, value.bytes(), expires, now))
}

extern "C" fn touch<S: Store>(
    store: &S,
    raw: &mut RawCall,
    key: &Key,
    expires: Time,
    now: Time,
) -> c_int {
    raw.answer(|call| store.touch(call, key, expires, now))
}

extern "C" fn increment<S: Store>(
    store: &S,
    raw: &mut RawCall,
    key: &Key,
    by: i64,
    expires: Time,
    now: Time,
    total: *mut i64,
) -> c_int {
    raw.perform(|call| {
        let counted = store.increment(call, key, by, expires, now)?;
        // SAFETY: it points to the kit's place for the total.
        unsafe { total.write(counted) };
        Ok(())
    })
}

extern "C" fn clear<S: Store>(store: &S, raw: &mut RawCall) -> c_int {
    raw.perform(|call| store.clear(call))
}

extern "C" fn prune<S: Store>(store: &S, raw: &mut RawCall, now: Time) -> c_int {
    raw.perform(|call| store.prune(call, now))
}

extern "C" fn drop_space<S: Store>(raw: &mut RawCall, config: &RawConfig) -> c_int {
    raw.perform(|call| S::drop_space(call, config.space()?))
}
