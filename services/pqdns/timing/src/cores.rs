//! Keeps a server and its client on different cores: the server on the last, and the client on the others.

use std::io;

use nix::errno::Errno;

use crate::waits::{family, tasks};

/// Those that this thread may use.
fn allowed() -> io::Result<Vec<usize>> {
    // SAFETY: all zeroes is an empty set, and every call stays within the set's size.
    unsafe {
        let mut set: libc::cpu_set_t = std::mem::zeroed();
        Errno::result(libc::sched_getaffinity(0, size_of_val(&set), &raw mut set))?;
        Ok((0..libc::CPU_SETSIZE as usize).filter(|&core| libc::CPU_ISSET(core, &set)).collect())
    }
}

/// 0 is this thread. `cores` come from [`allowed`].
fn confine(thread: libc::pid_t, cores: &[usize]) -> nix::Result<()> {
    // SAFETY: as above.
    unsafe {
        let mut set: libc::cpu_set_t = std::mem::zeroed();
        cores.iter().for_each(|&core| libc::CPU_SET(core, &mut set));
        Errno::result(libc::sched_setaffinity(thread, size_of_val(&set), &raw const set)).map(drop)
    }
}

/// For this thread, unless there is no other core.
pub fn leave_last_core() -> io::Result<()> {
    match allowed()?.split_last() {
        Some((_, others @ [_, ..])) => Ok(confine(0, others)?),
        _ => Ok(()),
    }
}

/// Every thread of a process and of its children. Those that they start later inherit it.
pub fn confine_to_last_core(pid: u32) -> io::Result<()> {
    let last = Vec::from_iter(allowed()?.pop());
    let threads = family(pid).into_iter().flat_map(tasks);
    for thread in threads.filter_map(|task| task.file_name()?.to_str()?.parse().ok()) {
        match confine(thread, &last) {
            Ok(()) | Err(Errno::ESRCH) => {}
            Err(error) => return Err(error.into()),
        }
    }
    Ok(())
}
