/* The first bytes of the instructions that walks recognise, as little-endian numbers. */
#pragma once

#define X86_POP_BP 0x5d
#define X86_LEAVE 0xc9
#define X86_SUB_SP_BYTE 0xec8348
#define X86_SUB_SP_INT 0xec8148
#define X86_ADD_SP_BYTE 0xc48348
#define X86_ADD_SP_INT 0xc48148
#define X86_CALL 0xe8
#define X86_BREAKPOINT 0xcc
#define X86_PUSH_BP 0x55
#define X86_RETURN 0xc3
/* The two encodings of `mov %rsp, %rbp`. */
#define X86_SET_BP 0xe58948
#define X86_SET_BP_OTHER 0xec8b48
#define X86_SET_BP_MASK 0xffffff
