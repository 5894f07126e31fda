//! The system calls that nothing in a sandbox may make: those that make namespaces or mounts, and
//! those through which kernels have most often been broken into.

use std::collections::BTreeMap;

use anyhow::Result;
use seccompiler::SeccompCmpOp::{Eq, MaskedEq, Ne};
use seccompiler::{
    BpfProgram, SeccompAction, SeccompCmpArgLen, SeccompCmpOp, SeccompCondition, SeccompFilter,
    SeccompRule, sock_filter,
};

const FORBIDDEN: [i64; 31] = [
    libc::SYS_acct,
    libc::SYS_add_key,
    libc::SYS_bpf,
    libc::SYS_chroot,
    libc::SYS_delete_module,
    libc::SYS_finit_module,
    libc::SYS_fsconfig,
    libc::SYS_fsmount,
    libc::SYS_fsopen,
    libc::SYS_fspick,
    libc::SYS_init_module,
    libc::SYS_kexec_file_load,
    libc::SYS_kexec_load,
    libc::SYS_keyctl,
    libc::SYS_mount,
    libc::SYS_mount_setattr,
    libc::SYS_move_mount,
    libc::SYS_open_by_handle_at,
    libc::SYS_open_tree,
    libc::SYS_perf_event_open,
    libc::SYS_pivot_root,
    libc::SYS_quotactl,
    libc::SYS_reboot,
    libc::SYS_request_key,
    libc::SYS_setns,
    libc::SYS_swapoff,
    libc::SYS_swapon,
    libc::SYS_syslog,
    libc::SYS_umount2,
    libc::SYS_userfaultfd,
    libc::SYS_vhangup,
];

/// Programs do without these if they seem not to exist. No filter can read the flags of `clone3`.
const ABSENT: [i64; 4] = [
    libc::SYS_clone3,
    libc::SYS_io_uring_enter,
    libc::SYS_io_uring_register,
    libc::SYS_io_uring_setup,
];

/// Binds this thread and every process that it starts, for good. A program for another
/// architecture, such as a 32-bit one, is killed.
pub(super) fn apply() -> Result<()> {
    let argument = |index, test: SeccompCmpOp, value: i64| {
        SeccompCondition::new(index, SeccompCmpArgLen::Dword, test, value.cast_unsigned())
    };
    let one = |condition| SeccompRule::new(vec![condition]);
    let new_user = i64::from(libc::CLONE_NEWUSER);
    // Every other namespace takes a capability, which only a new user namespace would give.
    let nests = one(argument(0, MaskedEq(new_user.cast_unsigned()), new_user)?)?;
    // A virtual machine's AF_VSOCK, for one, knows no network namespace.
    let families = [libc::AF_UNIX, libc::AF_INET, libc::AF_INET6, libc::AF_NETLINK];
    let is_other = families.iter().map(|family| argument(0, Ne, (*family).into()));
    let types_into_terminals =
        [libc::TIOCSTI, libc::TIOCLINUX].map(|request| one(argument(1, Eq, request as i64)?));

    let mut forbidden = BTreeMap::from(FORBIDDEN.map(|call| (call, Vec::new())));
    forbidden.extend([
        (libc::SYS_clone, vec![nests.clone()]),
        (libc::SYS_unshare, vec![nests]),
        (libc::SYS_socket, vec![SeccompRule::new(is_other.collect::<Result<_, _>>()?)?]),
        (libc::SYS_ioctl, types_into_terminals.into_iter().collect::<Result<_, _>>()?),
    ]);
    let absent = BTreeMap::from(ABSENT.map(|call| (call, Vec::new())));
    for (calls, error) in [(forbidden, libc::EPERM), (absent, libc::ENOSYS)] {
        let (refusal, architecture) =
            (SeccompAction::Errno(error.cast_unsigned()), std::env::consts::ARCH);
        let filter =
            SeccompFilter::new(calls, SeccompAction::Allow, refusal, architecture.try_into()?)?;
        seccompiler::apply_filter(&BpfProgram::try_from(filter)?)?;
    }
    Ok(seccompiler::apply_filter(&without_x32())?)
}

/// On x86-64, each call has a second number with this bit set, which the lists above do not name.
fn without_x32() -> [sock_filter; 4] {
    const X32: u32 = 0x4000_0000;
    let step = |code: u32, k, jf| sock_filter { code: code as u16, jt: 0, jf, k };
    [
        step(libc::BPF_LD | libc::BPF_W | libc::BPF_ABS, 0, 0),
        step(libc::BPF_JMP | libc::BPF_JGE | libc::BPF_K, X32, 1),
        step(libc::BPF_RET, libc::SECCOMP_RET_ERRNO | libc::ENOSYS.cast_unsigned(), 0),
        step(libc::BPF_RET, libc::SECCOMP_RET_ALLOW, 0),
    ]
}
