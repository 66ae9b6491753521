#pragma once

enum method_part {
	METHOD_CLASS,
	METHOD_NAME,
	METHOD_DESCRIPTOR,
	METHOD_PARTS
};

/* Offsets, all from VMStructs. */
struct method_layout {
	__s32 const_method; /* In Method. */
	__s32 constants;    /* In ConstMethod, like the next two. */
	__s32 name_index;
	__s32 signature_index;
	__s32 pool_holder; /* In ConstantPool, like the next. */
	__s32 pool_entries;
	__s32 class_name;    /* In Klass. */
	__s32 symbol_length; /* In Symbol, like the next. */
	__s32 symbol_body;
};
