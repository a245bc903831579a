//! Asking the processor to start a load that will be needed soon.

#[inline]
pub fn prefetch(byte: &u8) {
    let address = std::ptr::from_ref(byte);
    #[cfg(target_arch = "x86_64")]
    // SAFETY: a prefetch changes nothing that a program can see, and every x86-64 has it.
    unsafe {
        std::arch::x86_64::_mm_prefetch::<{ std::arch::x86_64::_MM_HINT_T0 }>(address.cast());
    }
    let _ = address;
}
