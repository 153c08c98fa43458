//! Keeps an inner loop in a function of its own. An engine optimises a small function sooner, and
//! holds its variables in registers. `#[inline(never)]` is not enough, since wasm-opt inlines any
//! function that has one caller.

/// Calls `function(arguments…)` through a pointer.
macro_rules! outlined {
    (@type $argument:expr) => { _ };
    ($function:expr, $($argument:expr),+ $(,)?) => {
        std::hint::black_box($function as fn($(outlined!(@type $argument)),+) -> _)($($argument),+)
    };
}
pub(super) use outlined;
