#include "binary/signature.h"

#include <dwarf.h>

#include "binary/dwarf_index.h"

enum type_class {
	TYPE_INTEGER, /* Or a pointer: it takes one general register. */
	TYPE_FLOAT,
	TYPE_VOID,
	TYPE_OTHER,
};

static u64 number_of(Dwarf_Die *die, int name)
{
	Dwarf_Attribute attribute;
	Dwarf_Word number;

	return dwarf_formudata(dwarf_attr_integrate(die, name, &attribute), &number) ? 0 : number;
}

static bool follow(Dwarf_Die *die, int name, Dwarf_Die *target)
{
	Dwarf_Attribute attribute;

	return dwarf_formref_die(dwarf_attr_integrate(die, name, &attribute), target) != nullptr;
}

static enum type_class classify_number(Dwarf_Die *type, struct parameter *parameter)
{
	u64 size = number_of(type, DW_AT_byte_size), encoding = number_of(type, DW_AT_encoding);

	if (!size || size > sizeof(u64) || !powerof2(size) || encoding == DW_ATE_complex_float)
		return TYPE_OTHER;
	if (encoding == DW_ATE_float)
		return TYPE_FLOAT;
	parameter->size = size;
	parameter->is_signed = encoding != DW_ATE_unsigned && encoding != DW_ATE_unsigned_char &&
			       encoding != DW_ATE_boolean && encoding != DW_ATE_UTF;
	return TYPE_INTEGER;
}

static enum type_class classify(Dwarf_Die *owner, struct parameter *parameter)
{
	Dwarf_Die type;

	if (!follow(owner, DW_AT_type, &type))
		return TYPE_VOID;
	if (dwarf_peel_type(&type, &type) != 0)
		return TYPE_OTHER;
	switch (dwarf_tag(&type)) {
	case DW_TAG_pointer_type:
	case DW_TAG_reference_type:
	case DW_TAG_rvalue_reference_type:
		parameter->size = sizeof(u64);
		return TYPE_INTEGER;
	case DW_TAG_base_type:
	case DW_TAG_enumeration_type:
		return classify_number(&type, parameter);
	default:
		return TYPE_OTHER;
	}
}

static bool read_constant(Dwarf_Die *die, s64 *value)
{
	Dwarf_Attribute attribute;
	Dwarf_Word number;

	if (dwarf_formudata(dwarf_attr(die, DW_AT_const_value, &attribute), &number) != 0)
		return false;
	*value = number;
	return true;
}

static void locate(Dwarf_Die *die, u64 address, struct parameter *parameter)
{
	Dwarf_Attribute attribute;
	Dwarf_Op *operations;
	size_t count;

	if (read_constant(die, &parameter->value)) {
		parameter->place = PLACE_CONSTANT;
		return;
	}
	if (dwarf_getlocation_addr(dwarf_attr(die, DW_AT_location, &attribute), address,
				   &operations, &count, 1) != 1 ||
	    !count)
		return;

	u8 atom = operations[0].atom;

	if (count == 1 && atom >= DW_OP_reg0 && atom <= DW_OP_reg31) {
		parameter->place = PLACE_REGISTER;
		parameter->value = atom - DW_OP_reg0;
	} else if (count == 2 && operations[1].atom == DW_OP_stack_value) {
		bool is_literal = atom >= DW_OP_lit0 && atom <= DW_OP_lit31;

		if (is_literal || (atom >= DW_OP_const1u && atom <= DW_OP_consts))
			parameter->place = PLACE_CONSTANT;
		parameter->value = is_literal ? (u64)(atom - DW_OP_lit0) : operations[0].number;
	}
}

static Dwarf_Die origin_of(Dwarf_Die die)
{
	for (int i = 0; i < MAX_DIE_DEPTH && dwarf_hasattr(&die, DW_AT_abstract_origin); i++) {
		if (!follow(&die, DW_AT_abstract_origin, &die))
			break;
	}
	return die;
}

/* A clone lists its parameters in an order of its own, each pointing at the declared one. */
static void locate_declared(Dwarf_Die *function, Dwarf_Die *declared, u64 address,
			    struct parameter *parameter)
{
	dwarf_each_child(child, function) {
		if (origin_of(child).addr == declared->addr && !parameter->place)
			locate(&child, address, parameter);
	}
}

/* False at a parameter after which arguments and registers may no longer correspond. */
static bool add_parameters(struct signature *signature, Dwarf_Die *function, Dwarf_Die *declaration,
			   u64 address)
{
	dwarf_each_child(child, declaration) {
		struct parameter parameter = {};
		int tag = dwarf_tag(&child);

		if (tag == DW_TAG_unspecified_parameters || tag == DW_TAG_GNU_formal_parameter_pack)
			return false;
		if (tag != DW_TAG_formal_parameter)
			continue;

		enum type_class class = classify(&child, &parameter);

		if (class == TYPE_FLOAT)
			continue;
		if (class != TYPE_INTEGER || signature->count == MAX_SIGNATURE_PARAMETERS)
			return false;
		locate_declared(function, &child, address, &parameter);
		signature->parameters[signature->count++] = parameter;
	}
	return true;
}

void signature_read(struct binary *binary, u64 address, struct signature *signature)
{
	struct dwarf_index *index = dwarf_index_of(binary);
	Dwarf_Die unit, function;

	*signature = (struct signature){};
	if (!index || !dwarf_unit_at(index, address, &unit) ||
	    !dwarf_function_at(index, &unit, address, &function) ||
	    dwarf_srclang(&unit) == DW_LANG_Mips_Assembler)
		return;

	Dwarf_Die declaration = origin_of(function);
	enum type_class result = classify(&function, &signature->result);

	signature->is_unconventional =
		number_of(&function, DW_AT_calling_convention) == DW_CC_nocall;
	/* A struct may be returned through a hidden first argument. */
	if (result == TYPE_OTHER)
		return;
	signature->is_complete = add_parameters(signature, &function, &declaration, address);
	/* With line tables alone (-g1), every function appears to be void f(void). */
	if (!signature->count && result == TYPE_VOID &&
	    !dwarf_hasattr(&declaration, DW_AT_prototyped))
		signature->is_complete = false;
	else
		signature->has_no_result = result != TYPE_INTEGER;
}
