#include "hotspot/compile_task.h"

bool task_layout_read(struct jvm *jvm, const char *feature, struct task_layout *layout)
{
	struct vm *vm = jvm->vm;

	*layout = (struct task_layout){
		.size = vmstructs_size(vm->structs, "CompileTask"),
		.id = vm_offset(vm, "CompileTask", "_compile_id"),
		.method = vm_offset(vm, "CompileTask", "_method"),
		.osr_bci = vm_offset(vm, "CompileTask", "_osr_bci"),
		.tier = vm_offset(vm, "CompileTask", "_comp_level"),
		.has_jvmci = vm_flag_on(vm, "UseJVMCICompiler"),
	};
	if ((layout->size | layout->id | layout->method | layout->osr_bci | layout->tier) >= 0 &&
	    layout->size <= JVM_MAX_COPY)
		return true;
	jvm_note_unavailable(jvm, feature, "it does not describe its compile tasks");
	return false;
}

void task_values(const struct task_layout *layout, struct probe_value task, struct probe *probe)
{
	struct probe_value *bytes = &probe->values[TASK_BYTES],
			   *method = &probe->values[TASK_METHOD];

	*bytes = *method = task;
	bytes->copy = COPY_BYTES;
	bytes->copy_bytes = layout->size;
	method->copy = COPY_METHOD;
	method->operand = operand_field(task.operand, layout->method, sizeof(u64));
}

struct probe task_start_probe(const struct task_layout *layout,
			      void (*handle)(void *owner, const struct hit *hit))
{
	struct probe probe = { TASK_START_FUNCTION, handle };

	task_values(layout, (struct probe_value){ pointer_argument(0) }, &probe);
	return probe;
}

const char *task_compiler(const struct task_layout *layout, const struct hit *hit)
{
	if (task_int(hit, layout->tier) < TIER_C2)
		return "c1";
	return layout->has_jvmci ? "jvmci" : "c2";
}
