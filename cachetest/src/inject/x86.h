/* Just enough of x86-64 to tell which instructions are worth a pause. A wrong yes costs time. */
#ifndef CT_X86_H
#define CT_X86_H

#include <stdbool.h>
#include <stdint.h>
#include <string.h>
#include <sys/syscall.h>

enum {
    CT_X86_TRAP_FLAG = 0x100,
    CT_X86_INT3 = 0xcc
};

static inline bool ct_x86_is_syscall(const uint8_t *code)
{
    return code[0] == 0x0f && code[1] == 0x05;
}

/* A trap with SIGTRAP blocked kills the process, and a new thread would inherit the flag. */
static inline bool ct_x86_ends_stepping(const uint8_t *next, long long number)
{
    return ct_x86_is_syscall(next) &&
           (number == SYS_rt_sigprocmask || number == SYS_rt_sigaction || number == SYS_clone ||
            number == SYS_clone3 || number == SYS_fork || number == SYS_vfork);
}

/* Past the prefixes for size, segment and repeat, and REX. It stops at a lock prefix. */
static inline const uint8_t *ct_x86_opcode(const uint8_t *code)
{
    while (*code == 0x66 || *code == 0x2e || *code == 0x3e || *code == 0xf2 || *code == 0xf3 ||
           (*code & 0xf0) == 0x40)
        code++;
    return code;
}

/* Whether it is a conditional jump, and if so, the two instructions that may follow it. */
static inline bool ct_x86_branches(const uint8_t *code, const uint8_t *ways[static 2])
{
    const uint8_t *op = ct_x86_opcode(code);
    bool is_short = (op[0] & 0xf0) == 0x70;
    if (!is_short && (op[0] != 0x0f || (op[1] & 0xf0) != 0x80))
        return false;
    int32_t distance = (op[1] ^ 0x80) - 0x80;
    if (!is_short)
        memcpy(&distance, op + 2, sizeof distance);
    ways[0] = op + (is_short ? 2 : 6);
    ways[1] = ways[0] + distance;
    return true;
}

/* A lock prefix, or an exchange with memory, which implies one. */
static inline bool ct_x86_is_atomic(const uint8_t *code)
{
    const uint8_t *op = ct_x86_opcode(code);
    return op[0] == 0xf0 || ((op[0] & 0xfe) == 0x86 && op[1] < 0xc0);
}

/* Whether the operand that a ModRM byte names is memory, and not on the stack. */
static inline bool ct_x86_operand_may_share(const uint8_t *modrm, bool extended_base)
{
    return modrm[0] < 0xc0 && (extended_base || (modrm[0] & 7) != 4 || (modrm[1] & 7) != 4);
}

/* Whether the instruction may touch memory that another thread sees, or calls code that may. */
static inline bool ct_x86_may_share(const uint8_t *code)
{
    const uint8_t *op = ct_x86_opcode(code);
    bool extended_base = op > code && (op[-1] & 0xf1) == 0x41;
    if (op[0] == 0x0f) {
        bool hint_jump_or_swap =
            (op[1] & 0xf8) == 0x18 || (op[1] & 0xf0) == 0x80 || (op[1] & 0xf8) == 0xc8;
        bool unusual = op[1] < 0x10 || op[1] == 0x38 || op[1] == 0x3a;
        return !hint_jump_or_swap && (unusual || ct_x86_operand_may_share(op + 2, extended_base));
    }
    if (op[0] < 0x40) /* arithmetic: on the accumulator alone, or with a ModRM byte */
        return (op[0] & 7) < 4 && ct_x86_operand_may_share(op + 1, extended_base);
    if ((op[0] & 0xf0) == 0x50 || (op[0] & 0xf0) == 0x70 || (op[0] & 0xf0) == 0x90 ||
        (op[0] & 0xf0) == 0xb0) /* push and pop, short jumps, nop, loads of constants */
        return false;
    switch (op[0]) {
    case 0x8d: /* lea */
    case 0xa8: /* test against a constant */
    case 0xa9:
    case 0xc3: /* ret */
    case 0xe9: /* jmp */
    case 0xeb:
        return false;
    case 0x63:
    case 0x69:
    case 0x6b:
    case 0xc0:
    case 0xc1:
    case 0xc6:
    case 0xc7:
    case 0xd0:
    case 0xd1:
    case 0xd2:
    case 0xd3:
    case 0xf6:
    case 0xf7:
        return ct_x86_operand_may_share(op + 1, extended_base);
    default:
        return (op[0] & 0xf0) != 0x80 || ct_x86_operand_may_share(op + 1, extended_base);
    }
}

#endif
