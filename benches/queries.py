"""What an agent might look for in the Linux source. Each has under 1,000 hits."""

from typing import Any, NamedTuple


class Query(NamedTuple):
    pattern: str
    regex: bool = False
    ignore_case: bool = False

    def arguments(self) -> dict[str, Any]:
        return {**self._asdict(), "max": 1000}

    def ripgrep_options(self) -> list[str]:
        return [*["-F"] * (not self.regex), *["-i"] * self.ignore_case, "-e", self.pattern]

    def kind(self) -> str:
        return ("regex" if self.regex else "literal") + ", any case" * self.ignore_case


FIRST = Query("ext4_mb_load_buddy")

WITH_A_LITERAL = [
    Query("PM_RESUME"),
    Query("ext4_mb_new_blocks"),
    Query("kmem_cache_alloc_node"),
    Query("tcp_v4_connect"),
    Query("struct bpf_verifier_env *env"),
    Query("Linus Torvalds"),
    Query("should never happen"),
    Query("0xdeadbeef"),
    Query("CONFIG_PREEMPT_RT"),
    Query("RCU_INIT_POINTER("),
    Query("no_such_symbol_here"),
    Query("vfs_read"),
    Query("->i_private"),
    Query("copy_process"),
    Query("Jürgen"),
    Query("内存屏障"),
    Query("xyzzy"),
    Query("wtf"),
    Query("return -EINVAL; }"),
    Query("mutex_lock_killable", ignore_case=True),
    Query("ehwpoison", ignore_case=True),
    Query("deadlock detected", ignore_case=True),
    Query("use after free", ignore_case=True),
    Query("BJÖRN", ignore_case=True),
    Query("kasan_report", ignore_case=True),
    Query("lz4hc", ignore_case=True),
    Query(r"schedule_timeout_(idle|killable)\(", regex=True),
    Query(r"^SYSCALL_DEFINE\d\(open", regex=True),
    Query(r"\bdo_mmap\b", regex=True),
    Query(r"struct\s+io_ring_ctx\s*\{", regex=True),
    Query(r"\w+_fsync_range", regex=True),
    Query(r"ERR_SYS|PME_TURN_OFF|LINK_REQ_RST|CFG_BME_EVT", regex=True),
    Query(r"TODO.*race", regex=True),
    Query(r"CVE-20[12]\d-\d+", regex=True),
    Query(r"static int \w+_probe\(struct pnp_dev", regex=True),
    Query(r"fixme:?\s+lock", regex=True, ignore_case=True),
]

WITHOUT_A_LITERAL = [
    Query(r"\w{5}\s+\w{5}\s+\w{5}\s+\w{5}\s+\w{5}", regex=True),
    Query(r"[a-z]{32}", regex=True),
    Query(r"\p{Greek}", regex=True),
    Query(r"^.{900,}$", regex=True),
]
