/* The first bytes of the instructions that walks recognise, as little-endian numbers. */
#pragma once

constexpr int X86_POP_BP = 0x5d;
constexpr int X86_LEAVE = 0xc9;
constexpr int X86_SUB_SP_BYTE = 0xec8348;
constexpr int X86_SUB_SP_INT = 0xec8148;
constexpr int X86_ADD_SP_BYTE = 0xc48348;
constexpr int X86_ADD_SP_INT = 0xc48148;
constexpr int X86_CALL = 0xe8;
constexpr int X86_BREAKPOINT = 0xcc;
constexpr int X86_PUSH_BP = 0x55;
constexpr int X86_RETURN = 0xc3;
/* The two encodings of `mov %rsp, %rbp`. */
constexpr int X86_SET_BP = 0xe58948;
constexpr int X86_SET_BP_OTHER = 0xec8b48;
constexpr int X86_SET_BP_MASK = 0xffffff;
