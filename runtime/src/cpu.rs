//! The processor's features.

macro_rules! features {
    ($($llvm:literal = $rust:tt,)*) => {
        /// The features that a module may require, under LLVM's names. Code must use no others.
        pub const CPU_FEATURES: &[&str] = &[$($llvm,)*];

        /// Whether this processor has a feature of [`CPU_FEATURES`]. False for any other name.
        pub fn host_has(feature: &str) -> bool {
            match feature {
                $($llvm => std::arch::is_x86_feature_detected!($rust),)*
                _ => false,
            }
        }
    };
}

features! {
    "sse3" = "sse3",
    "ssse3" = "ssse3",
    "sse4.1" = "sse4.1",
    "sse4.2" = "sse4.2",
    "popcnt" = "popcnt",
    "cx16" = "cmpxchg16b",
    "avx" = "avx",
    "avx2" = "avx2",
    "bmi" = "bmi1",
    "bmi2" = "bmi2",
    "f16c" = "f16c",
    "fma" = "fma",
    "lzcnt" = "lzcnt",
    "movbe" = "movbe",
    "xsave" = "xsave",
    "gfni" = "gfni",
    "avxvnni" = "avxvnni",
    "avx512f" = "avx512f",
    "avx512bw" = "avx512bw",
    "avx512cd" = "avx512cd",
    "avx512dq" = "avx512dq",
    "avx512vl" = "avx512vl",
    "avx512bitalg" = "avx512bitalg",
    "avx512ifma" = "avx512ifma",
    "avx512vbmi" = "avx512vbmi",
    "avx512vbmi2" = "avx512vbmi2",
    "avx512vnni" = "avx512vnni",
    "avx512vpopcntdq" = "avx512vpopcntdq",
}
