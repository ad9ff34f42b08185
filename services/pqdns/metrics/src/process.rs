//! This process's CPU time and memory, under the names that Prometheus's client libraries use.

use std::fs;

fn cpu_seconds() -> Option<f64> {
    let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: the pointer is to a valid `timespec`.
    let failed = unsafe { libc::clock_gettime(libc::CLOCK_PROCESS_CPUTIME_ID, &mut time) } != 0;
    (!failed).then(|| time.tv_sec as f64 + time.tv_nsec as f64 / 1e9)
}

fn resident_bytes() -> Option<f64> {
    let status = fs::read_to_string("/proc/self/status").ok()?;
    let line = status.lines().find_map(|line| line.strip_prefix("VmRSS:"))?;
    Some(line.trim().strip_suffix(" kB")?.parse::<f64>().ok()? * 1024.0)
}

/// What cannot be read is left out.
pub(crate) fn describe() -> String {
    let families = [
        ("process_cpu_seconds_total", "counter", "User and system CPU time.", cpu_seconds()),
        ("process_resident_memory_bytes", "gauge", "Resident memory.", resident_bytes()),
    ];
    let lines = families.into_iter().filter_map(|(name, kind, help, value)| {
        Some(format!("# HELP {name} {help}\n# TYPE {name} {kind}\n{name} {}\n", value?))
    });
    lines.collect()
}
