//! Builds a store into a plug-in, so that `cachetest run` reaches it as it does one written in C.
//!
//! Implement [`Store`], name it with [`export!`], and build the crate as a `cdylib`.
//! A panic in a call aborts the process, and is reported as a crash.

use std::fmt::Display;
use std::path::Path;
use std::time::Duration;

#[doc(hidden)]
pub mod abi;

/// Any 32 bytes, every one of which counts.
pub type Key = [u8; 32];

/// Unix time in milliseconds. A row is live while `now < expires`.
pub type Time = i64;

/// The expiry of a row that never expires. Given only to a store that claims `forever`.
pub const NEVER: Time = Time::MAX;

/// Why a call has no answer. Anything that can be displayed becomes one through `?`.
#[derive(Debug)]
pub enum Error {
    /// There is no room for another key, and nothing changed.
    Full,
    Failed(String),
}

impl<E: Display> From<E> for Error {
    fn from(cause: E) -> Self {
        Error::Failed(cause.to_string())
    }
}

pub type Result<T> = std::result::Result<T, Error>;

/// What comes with every call.
#[derive(Clone, Copy, Debug)]
pub struct Call {
    /// How long the store may wait on anything outside it, if that is limited.
    pub timeout: Option<Duration>,
}

/// Which data to open.
#[derive(Clone, Copy, Debug)]
pub struct Space<'a> {
    /// A space not used before is empty.
    pub name: &'a str,
    /// A folder for its files, the same at each open.
    pub dir: &'a Path,
    /// The text of `--target`.
    pub target: Option<&'a str>,
}

/// What a store claims. Each claim is checked.
#[derive(Clone, Copy, Debug, Default)]
pub struct Traits {
    /// Handles on a space see the same rows, from any process.
    pub shared: bool,
    /// A write outlives the process.
    pub durable: bool,
    /// Past its capacity it may drop live rows.
    pub evicts: bool,
    /// It ignores `now`.
    pub own_clock: bool,
    /// With `durable`: a write outlives a power cut.
    pub synced: bool,
    /// `expires` may be [`NEVER`].
    pub forever: bool,
    /// With `own_clock`: how long a row may outlive its time.
    pub clock_grain_ms: u32,
    /// 0 stands for 1 MiB.
    pub max_value_size: u64,
    /// The live rows that it is sure to hold; 0 for no bound.
    pub capacity: u64,
}

/// The methods of [`Store`] that can be tested.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Method {
    Get,
    Set,
    Add,
    Delete,
    DeleteIf,
    Extend,
    Touch,
    Increment,
    Clear,
    Prune,
    DropSpace,
}

/// Each method takes effect in one step, from any number of threads. Dropping a store closes it.
#[allow(unused_variables)]
pub trait Store: Sized + Send + Sync {
    /// For reports.
    const NAME: &'static str;

    /// Those that it implements. No other is called.
    const METHODS: &'static [Method] = &[
        Method::Get,
        Method::Set,
        Method::Add,
        Method::Delete,
        Method::DeleteIf,
    ];

    fn open(call: Call, space: Space) -> Result<Self>;

    fn traits(&self) -> Traits {
        Traits::default()
    }

    /// The row's value, if the row is live at `now`.
    fn get(&self, call: Call, key: &Key, now: Time) -> Result<Option<Vec<u8>>> {
        missing("get")
    }

    /// Keeps the value until `expires`, in place of any row there.
    fn set(&self, call: Call, key: &Key, value: &[u8], expires: Time) -> Result<()> {
        missing("set")
    }

    /// Keeps the value only if no row is live at `now`. This takes a lock.
    fn add(&self, call: Call, key: &Key, value: &[u8], expires: Time, now: Time) -> Result<bool> {
        missing("add")
    }

    /// Deletes the row, if there is one.
    fn delete(&self, call: Call, key: &Key) -> Result<()> {
        missing("delete")
    }

    /// Deletes the row only while it holds the value. This lets a lock go.
    fn delete_if(&self, call: Call, key: &Key, value: &[u8]) -> Result<bool> {
        missing("delete_if")
    }

    /// Moves the expiry of a row that is live at `now` and holds the value. This renews a lock.
    fn extend(
        &self,
        call: Call,
        key: &Key,
        value: &[u8],
        expires: Time,
        now: Time,
    ) -> Result<bool> {
        missing("extend")
    }

    /// Moves the expiry of a row that is live at `now`, whatever it holds.
    fn touch(&self, call: Call, key: &Key, expires: Time, now: Time) -> Result<bool> {
        missing("touch")
    }

    /// Adds to a counter that is live at `now`, or to a new one that lasts until `expires`, and
    /// gives the total.
    fn increment(&self, call: Call, key: &Key, by: i64, expires: Time, now: Time) -> Result<i64> {
        missing("increment")
    }

    /// Deletes every row of this space.
    fn clear(&self, call: Call) -> Result<()> {
        missing("clear")
    }

    /// Frees the room of every row that has expired by `now`.
    fn prune(&self, call: Call, now: Time) -> Result<()> {
        missing("prune")
    }

    /// Removes a space that nobody has open, such as its table on a server.
    fn drop_space(call: Call, space: Space) -> Result<()> {
        missing("drop_space")
    }
}

fn missing<T>(method: &str) -> Result<T> {
    Err(format!("the store has no {method}; list in METHODS those that it has").into())
}

/// Makes the type the store of this plug-in.
#[macro_export]
macro_rules! export {
    ($store:ty) => {
        #[no_mangle]
        pub extern "C" fn cache_store_driver() -> &'static $crate::abi::Driver {
            $crate::abi::driver::<$store>()
        }
    };
}
