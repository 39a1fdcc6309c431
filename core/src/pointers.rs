/// Implements a trait for `&T`, `Box<T>` and `Arc<T>` by passing each method on.
macro_rules! forward_through_pointers {
    ($trait:ident $methods:tt) => {
        $crate::forward_through_pointers!(@impl $trait for &T, $methods);
        #[cfg(feature = "alloc")]
        $crate::forward_through_pointers!(@impl $trait for alloc::boxed::Box<T>, $methods);
        #[cfg(feature = "std")]
        $crate::forward_through_pointers!(@impl $trait for alloc::sync::Arc<T>, $methods);
    };
    (@impl $trait:ident for $pointer:ty, {
        $($(#[$attribute:meta])* fn $method:ident(&self $(, $argument:ident: $type:ty)*) -> $output:ty;)*
    }) => {
        impl<T: $trait + ?Sized> $trait for $pointer {
            $($(#[$attribute])* fn $method(&self $(, $argument: $type)*) -> $output {
                (**self).$method($($argument),*)
            })*
        }
    };
}

pub(crate) use forward_through_pointers;

/// Cheap to clone under std. Some targets that have an allocator have no `Arc`.
#[cfg(feature = "std")]
pub(crate) type Shared<T> = alloc::sync::Arc<T>;
#[cfg(all(feature = "alloc", not(feature = "std")))]
pub(crate) type Shared<T> = alloc::boxed::Box<T>;
