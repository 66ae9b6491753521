/* Runs an FDE's call frame instructions, keeping only what a walk needs. */
#include <dwarf.h>

#include "binary/eh_frame_cursor.h"
#include "binary/unwind_rows.h"
#include "x86_registers.h"

constexpr int MAX_REMEMBERED_STATES = 16;
/* Each question about a function runs its instructions again, so their number is bounded. */
constexpr int MAX_INSTRUCTION_BYTES = 1024 * 1024;
constexpr int PACKED_OPCODE_MASK = 0xc0;

/* The registers that we follow, and their DWARF numbers. */
enum column {
	COLUMN_BX,
	COLUMN_BP,
	COLUMN_RETURN,
	COLUMN_OTHER
};
enum {
	DWARF_BX = 3,
	DWARF_BP = 6,
	DWARF_IP = 16
};

enum location_kind {
	UNCHANGED,
	UNDEFINED,
	FROM_CFA,
	FROM_BP,
	IN_REGISTER
};

struct location {
	enum location_kind kind;
	s64 value; /* An offset, or an enum reg. */
};

struct frame_state {
	enum rule_kind kind;
	enum reg base;
	s64 offset;
	u8 detail;
	struct location columns[COLUMN_OTHER + 1];
};

struct machine {
	const struct fde *fde;
	struct unwind_rows *rows;
	struct eh_cursor code;
	u64 address;
	struct frame_state state;
	struct frame_state initial;
	struct frame_state remembered[MAX_REMEMBERED_STATES];
	size_t depth;
};

static enum column column_of(u64 number)
{
	if (number == DWARF_BX)
		return COLUMN_BX;
	if (number == DWARF_BP)
		return COLUMN_BP;
	return number == DWARF_IP ? COLUMN_RETURN : COLUMN_OTHER;
}

static s8 slot_of(struct location location)
{
	if (location.kind == FROM_CFA)
		return unwind_rule_slot(location.value);
	if (location.kind == FROM_BP && location.value <= 0 &&
	    location.value > -INT8_MAX * WORD_BYTES)
		return 1 - location.value / WORD_BYTES;
	return 0;
}

static struct unwind_rule rule_of(const struct frame_state *state)
{
	struct location returns = state->columns[COLUMN_RETURN];
	struct unwind_rule rule = unwind_rule_at_offset(state->kind, state->base, state->offset);

	if (returns.kind == UNDEFINED)
		return (struct unwind_rule){ .kind = RULE_ENTRY };
	rule.detail = state->detail;
	rule.saved_bp = slot_of(state->columns[COLUMN_BP]);
	rule.saved_bx = slot_of(state->columns[COLUMN_BX]);
	if (returns.kind == IN_REGISTER && rule.kind == RULE_FRAME) {
		rule.kind = RULE_RETURN_IN_REGISTER;
		rule.detail = returns.value;
	} else if (returns.kind != FROM_CFA || returns.value != -WORD_BYTES) {
		rule.kind = RULE_NONE;
	}
	return rule.kind == RULE_NONE ? (struct unwind_rule){} : rule;
}

static void advance_to(struct machine *machine, u64 address)
{
	unwind_rows_add(machine->rows, machine->address, rule_of(&machine->state));
	machine->code.failed |= address < machine->address;
	machine->address = address;
}

static void advance_by(struct machine *machine, u64 units)
{
	advance_to(machine, machine->address + units * machine->fde->code_alignment);
}

/* Linkers give a PLT this: CFA = rsp + 8 + (((rip & 15) >= N) << 3). Returns N, or 0. */
static u8 plt_threshold(struct region rest)
{
	static const u8 before[] = { DW_OP_breg16, 0, DW_OP_lit15, DW_OP_and };
	static const u8 after[] = { DW_OP_ge, DW_OP_lit3, DW_OP_shl, DW_OP_plus };

	if (rest.size != sizeof(before) + 1 + sizeof(after) ||
	    memcmp(rest.bytes, before, sizeof(before)) != 0 ||
	    memcmp(rest.bytes + sizeof(before) + 1, after, sizeof(after)) != 0)
		return 0;
	return rest.bytes[sizeof(before)] - DW_OP_lit0;
}

static void define_cfa_by_expression(struct frame_state *state, struct region expression)
{
	struct eh_cursor cursor = { expression };

	state->base = register_of_dwarf(eh_fixed(&cursor, 1) - DW_OP_breg0);
	state->offset = eh_signed(&cursor);
	state->detail = plt_threshold(cursor.rest);
	state->kind = state->detail ? RULE_PLT : RULE_FRAME;
	if (state->detail || !cursor.rest.size)
		return;

	bool loads = eh_fixed(&cursor, 1) == DW_OP_deref;
	bool adds = cursor.rest.size;
	bool known = loads && (!adds || eh_fixed(&cursor, 1) == DW_OP_plus_uconst);
	u64 added = adds ? eh_unsigned(&cursor) : 0;

	state->detail = added / WORD_BYTES;
	known &= !cursor.failed && !cursor.rest.size && (u64)state->detail * WORD_BYTES == added;
	state->kind = known ? RULE_INDIRECT : RULE_NONE;
}

static struct location location_by_expression(struct region expression)
{
	struct eh_cursor cursor = { expression };
	bool from_bp = eh_fixed(&cursor, 1) == DW_OP_breg0 + DWARF_BP;
	s64 offset = eh_signed(&cursor);

	return (struct location){ from_bp && !cursor.rest.size ? FROM_BP : UNCHANGED, offset };
}

static s64 scaled(const struct machine *machine, u64 factor)
{
	return factor * machine->fde->data_alignment;
}

static void set_cfa_register(struct machine *machine)
{
	machine->state.kind = RULE_FRAME;
	machine->state.detail = 0;
	machine->state.base = register_of_dwarf(eh_unsigned(&machine->code));
}

/* False if the opcode is of another sort. */
static bool run_cfa_instruction(struct machine *machine, u8 opcode)
{
	struct frame_state *state = &machine->state;

	if (opcode == DW_CFA_def_cfa || opcode == DW_CFA_def_cfa_sf ||
	    opcode == DW_CFA_def_cfa_register)
		set_cfa_register(machine);
	if (opcode == DW_CFA_def_cfa || opcode == DW_CFA_def_cfa_offset)
		state->offset = eh_unsigned(&machine->code);
	else if (opcode == DW_CFA_def_cfa_sf || opcode == DW_CFA_def_cfa_offset_sf)
		state->offset = scaled(machine, eh_signed(&machine->code));
	else if (opcode == DW_CFA_def_cfa_expression)
		define_cfa_by_expression(state, eh_block(&machine->code));
	else
		return opcode == DW_CFA_def_cfa_register;
	return true;
}

static struct location read_location(struct machine *machine, u8 opcode, enum column column)
{
	struct eh_cursor *code = &machine->code;

	switch (opcode) {
	case DW_CFA_offset:
	case DW_CFA_offset_extended:
		return (struct location){ FROM_CFA, scaled(machine, eh_unsigned(code)) };
	case DW_CFA_offset_extended_sf:
		return (struct location){ FROM_CFA, scaled(machine, eh_signed(code)) };
	case DW_CFA_GNU_negative_offset_extended:
		return (struct location){ FROM_CFA, scaled(machine, -eh_unsigned(code)) };
	case DW_CFA_restore:
	case DW_CFA_restore_extended:
		return machine->initial.columns[column];
	case DW_CFA_undefined:
		return (struct location){ UNDEFINED };
	case DW_CFA_register:
		return (struct location){ IN_REGISTER, register_of_dwarf(eh_unsigned(code)) };
	case DW_CFA_expression:
		return location_by_expression(eh_block(code));
	case DW_CFA_val_expression:
		eh_block(code);
		break;
	case DW_CFA_val_offset:
	case DW_CFA_val_offset_sf:
		eh_unsigned(code);
		break;
	default:
		code->failed |= opcode != DW_CFA_same_value;
	}
	return (struct location){ UNCHANGED };
}

static void set_location(struct machine *machine, u8 opcode, u64 number)
{
	enum column column = column_of(number);

	machine->state.columns[column] = read_location(machine, opcode, column);
}

static void run_instruction(struct machine *machine)
{
	struct eh_cursor *code = &machine->code;
	u8 byte = eh_fixed(code, 1), operand = byte & ~PACKED_OPCODE_MASK;
	u8 opcode = byte & PACKED_OPCODE_MASK ? byte & PACKED_OPCODE_MASK : byte;

	switch (opcode) {
	case DW_CFA_nop:
		break;
	case DW_CFA_advance_loc:
		advance_by(machine, operand);
		break;
	case DW_CFA_advance_loc1:
	case DW_CFA_advance_loc2:
	case DW_CFA_advance_loc4:
		advance_by(machine, eh_fixed(code, 1 << (opcode - DW_CFA_advance_loc1)));
		break;
	case DW_CFA_set_loc:
		advance_to(machine, eh_pointer(code, machine->fde->pointer_encoding));
		break;
	case DW_CFA_remember_state:
		code->failed |= machine->depth == MAX_REMEMBERED_STATES;
		if (!code->failed)
			machine->remembered[machine->depth++] = machine->state;
		break;
	case DW_CFA_restore_state:
		code->failed |= !machine->depth;
		if (!code->failed)
			machine->state = machine->remembered[--machine->depth];
		break;
	case DW_CFA_GNU_args_size:
		eh_unsigned(code);
		break;
	case DW_CFA_offset:
	case DW_CFA_restore:
		set_location(machine, opcode, operand);
		break;
	default:
		if (!run_cfa_instruction(machine, opcode))
			set_location(machine, opcode, eh_unsigned(code));
	}
}

static bool run(struct machine *machine, struct region instructions)
{
	u64 end = MIN(machine->fde->end, machine->rows->to);

	machine->code =
		(struct eh_cursor){ instructions, instructions.size > MAX_INSTRUCTION_BYTES };
	while (machine->code.rest.size && !machine->code.failed && machine->address < end)
		run_instruction(machine);
	return !machine->code.failed;
}

void unwind_rows_add_fde(struct unwind_rows *rows, const struct fde *fde)
{
	struct machine machine = { .fde = fde, .rows = rows, .address = fde->start };

	if (fde->is_signal_frame) {
		unwind_rows_add(rows, fde->start, (struct unwind_rule){ .kind = RULE_SIGNAL });
		return;
	}

	bool sound = run(&machine, fde->common_instructions);

	machine.initial = machine.state;
	sound = sound && run(&machine, fde->instructions);
	if (machine.address < fde->end)
		unwind_rows_add(rows, machine.address,
				sound ? rule_of(&machine.state) : (struct unwind_rule){});
}
