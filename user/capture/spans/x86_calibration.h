/* Three functions that do nothing, to be timed with each kind of exit. */
#pragma once

/* Each begins with an emulated instruction, and has `exit` as a label on the one to probe. */
#define CALIBRATION_FUNCTION(name, tail)                                                    \
	void name(void), name##_exit(void);                                                 \
	__asm__(".pushsection .text\n" #name ": .cfi_startproc; nop\n" #name "_exit: " tail \
		"; .cfi_endproc\n.popsection")

CALIBRATION_FUNCTION(calibrate_emulated, "nop; ret");
CALIBRATION_FUNCTION(calibrate_stepped, "ret");
CALIBRATION_FUNCTION(calibrate_return, "ret");

/* How far above the return address sp is at the return trampoline. */
constexpr int RETURN_ADDRESS_BYTES = 8;
