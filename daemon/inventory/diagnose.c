#include "daemon/inventory/diagnose.h"

#include "daemon/inventory/pci.h"
#include "proto/model/problem.h"
#include "proto/rocm/runtime.h"
#include "proto/util/json.h"
#include "proto/wire/protocol.h"

#define ALLOW_DEVICE "allow it in the container's or the unit's device list"

struct case_file {
	const struct scan *scan;
	const struct knowledge *knowledge;
	const json_t *gpus;
	json_t *problems;
};

static json_t *error_if(bool is_error, json_t *problem)
{
	problem_set_severity(problem, is_error ? SEVERITY_ERROR : SEVERITY_WARNING);
	return problem;
}

static void describe_refusal(const char *path, const struct device_access *access, size_t others,
			     struct buffer *out)
{
	buffer_printf(out, "no permission on %s", path);
	if (others)
		buffer_printf(out, " and %zu more", others);
	if (access->error == EPERM)
		buffer_printf(out, " (group '%s'): a device cgroup denies it; " ALLOW_DEVICE,
			      access->group);
	else
		buffer_printf(out, " (%s); add gpuinfod's user to the group '%s'",
			      strerror(access->error), access->group);
}

static json_t *refused(const char *code, const char *path, const struct device_access *access,
		       size_t others)
{
	struct buffer text = { 0 };
	json_t *problem;

	describe_refusal(path, access, others, &text);
	problem = problem_new(code, "%s", buffer_text(&text));
	buffer_free(&text);
	return problem;
}

json_t *diagnose_access(const struct scan *scan)
{
	size_t first = 0, count = 0;

	if (scan->has_topology && scan->kfd.error == ENOENT)
		return problem_new(PROBLEM_KFD_MISSING, "amdgpu is loaded, but " KFD_DEVICE
							" is missing; in a container, "
							"pass in " KFD_DEVICE " and /dev/dri");
	if (scan->kfd.error && scan->kfd.error != ENOENT)
		return refused(PROBLEM_KFD_PERMISSION, KFD_DEVICE, &scan->kfd, 0);
	for (size_t i = json_array_size(scan->gpus); i--;) {
		if (scan->render_nodes[i].error == EACCES) {
			first = i;
			count++;
		}
	}
	if (!count)
		return NULL;
	return refused(PROBLEM_RENDER_PERMISSION,
		       json_get_text(json_array_get(scan->gpus, first), "render_node"),
		       &scan->render_nodes[first], count - 1);
}

static bool is_instinct(const struct case_file *file, const json_t *gpu)
{
	const char *address = json_get_text(gpu, "pci_address");

	return pci_is_instinct(json_get_int(gpu, "chip_id", 0)) ||
	       (address && json_get_bool(json_object_get(file->scan->cards, address), "instinct"));
}

static void describe_unsupported(const struct case_file *file, const json_t *gpu,
				 struct buffer *out)
{
	const json_t *runtime = json_object_get(file->knowledge->earlier, "runtime");
	const char *name = json_get_text(gpu, "name"), *path = json_get_text(runtime, "path");
	unsigned int first = name ? runtime_first_release(name) : 0;

	buffer_printf(out, "the runtime %s does not know %s; install ", path ? path : "in use",
		      name ? name : "this GPU");
	if (first)
		buffer_printf(out, "ROCm %u.%u or later", first / 100, first % 100);
	else
		buffer_puts(out, "a newer ROCm");
	buffer_puts(out, ", or point HSA_RUNTIME_LIB at one, and restart gpuinfod");
}

static void describe_unusable(const struct case_file *file, size_t position, struct buffer *out)
{
	const json_t *gpu = json_array_get(file->gpus, position);
	const char *node = json_get_text(gpu, "render_node");

	if (json_is(gpu, "unusable_reason", PROBLEM_GPU_UNSUPPORTED))
		describe_unsupported(file, gpu, out);
	else if (json_is(gpu, "unusable_reason", PROBLEM_KFD_NODE_UNREADABLE))
		buffer_puts(out, "its KFD node cannot be read; see dmesg or, if a device cgroup "
				 "denies permission on the render node, " ALLOW_DEVICE);
	else if (json_is(gpu, "unusable_reason", PROBLEM_GPU_NOT_VISIBLE))
		buffer_puts(out, "the runtime knows this processor but made no agent for it; see "
				 "dmesg, then reload gpuinfod");
	else if (file->scan->render_nodes[position].error != ENOENT)
		describe_refusal(node, &file->scan->render_nodes[position], 0, out);
	else
		buffer_printf(out, "%s is missing; check udev or, in a container, pass in /dev/dri",
			      node ? node : "the render node");
}

static bool same_trouble(const json_t *a, const json_t *b)
{
	return json_is(b, "unusable_reason", json_get_text(a, "unusable_reason")) &&
	       json_get_int(a, "chip_id", 0) == json_get_int(b, "chip_id", 0);
}

/* One problem covers all GPUs of a kind, and is made when the first of them comes up. */
static void add_unusable(struct case_file *file, size_t position)
{
	const json_t *gpu = json_array_get(file->gpus, position), *other;
	json_t *indices = json_array(), *problem;
	struct buffer text = { 0 };
	size_t i;

	json_array_foreach(file->gpus, i, other) {
		if (same_trouble(gpu, other) && i < position) {
			json_decref(indices);
			return;
		}
		if (same_trouble(gpu, other))
			json_array_append_new(indices, json_integer((json_int_t)i));
	}
	buffer_puts(&text, json_array_size(indices) > 1 ? "GPUs " : "GPU ");
	buffer_add_json_ranges(&text, indices);
	buffer_puts(&text, ": ");
	describe_unusable(file, position, &text);
	problem =
		error_if(is_instinct(file, gpu), problem_new(json_get_text(gpu, "unusable_reason"),
							     "%s", buffer_text(&text)));
	json_put(problem, "gpus", indices);
	json_array_append_new(file->problems, problem);
	buffer_free(&text);
}

/* Counts the GPUs that have @reason and, if @instinct_only, are Instincts. */
static size_t count_with_reason(const struct case_file *file, const char *reason,
				bool instinct_only)
{
	const json_t *gpu;
	size_t i, count = 0;

	json_array_foreach(file->gpus, i, gpu)
		count += json_is(gpu, "unusable_reason", reason) &&
			 (!instinct_only || is_instinct(file, gpu));
	return count;
}

static void add_failure(struct case_file *file)
{
	const json_t *failure = file->knowledge->failure;
	const char *code = json_get_text(failure, "code"),
		   *message = json_get_text(failure, "message");
	bool later = json_object_get(file->knowledge->earlier, "runtime") != NULL;
	bool fatal = count_with_reason(file, code, later) > 0;

	json_array_append_new(
		file->problems,
		error_if(fatal,
			 problem_new(code, "%s%s", message,
				     later ? " (what an earlier probe found still stands)" : "")));
}

static bool has_node(const json_t *gpus, const char *address)
{
	const json_t *gpu;
	size_t i;

	json_array_foreach(gpus, i, gpu)
		if (json_is(gpu, "pci_address", address))
			return true;
	return false;
}

static bool wants_amdgpu(const json_t *card)
{
	return !json_object_get(card, "driver") || json_is(card, "driver", "amdgpu");
}

/* @hidden says that some KFD nodes cannot be read, so any card may have one after all. */
static void add_card(struct case_file *file, const char *address, const json_t *card, bool hidden)
{
	bool instinct = json_get_bool(card, "instinct");

	if (json_is(card, "driver", "vfio-pci"))
		problems_add_for_card(file->problems, address,
				      problem_new(PROBLEM_GPU_PASSED_THROUGH,
						  "the card at %s is bound to vfio-pci; bind it to "
						  "amdgpu to use it on this host",
						  address));
	else if (!hidden && (instinct || (file->scan->has_topology && wants_amdgpu(card))))
		problems_add_for_card(
			file->problems, address,
			error_if(instinct,
				 problem_new(PROBLEM_GPU_NOT_INITIALIZED,
					     "the %scard at %s is on the PCI bus, but amdgpu has "
					     "no KFD node for it; see 'dmesg | grep amdgpu', then "
					     "reload the driver or reboot",
					     instinct ? "Instinct " : "", address)));
}

static void add_cards(struct case_file *file)
{
	bool hidden = count_with_reason(file, PROBLEM_KFD_NODE_UNREADABLE, false) > 0;
	const char *address;
	json_t *card;

	json_object_foreach(file->scan->cards, address, card)
		if (!has_node(file->gpus, address))
			add_card(file, address, card, hidden);
}

static void add_absence(struct case_file *file)
{
	bool waiting = false;
	const char *address;
	json_t *card, *problem;

	json_object_foreach(file->scan->cards, address, card)
		waiting |= wants_amdgpu(card);
	if (file->scan->has_topology)
		problem =
			problem_new(PROBLEM_NO_GPU,
				    "amdgpu is loaded, but has no GPU; if there should be one, see "
				    "lspci and dmesg");
	else if (waiting)
		problem = problem_new(PROBLEM_NO_DRIVER,
				      "there are AMD GPUs, but the amdgpu driver is not loaded or "
				      "did not start; run 'modprobe amdgpu' and see dmesg");
	else
		problem = error_if(
			false,
			problem_new(
				PROBLEM_NO_DRIVER,
				"the amdgpu driver is not loaded, and the PCI bus has no GPU for "
				"it; if there should be one, see lspci and run 'modprobe amdgpu'"));
	json_array_append_new(file->problems, problem);
}

json_t *diagnose(const struct scan *scan, const struct knowledge *knowledge, const json_t *gpus)
{
	struct case_file file = { scan, knowledge, gpus, json_array() };
	const json_t *earlier = json_object_get(knowledge->earlier, "problems"), *gpu;
	size_t i;

	if (count_with_reason(&file, PROBLEM_PROBE_PENDING, false))
		json_array_append_new(
			file.problems,
			problem_new(PROBLEM_PROBE_PENDING,
				    "the GPUs have changed, and the runtime is asked once "
				    "they have settled; try again shortly"));
	if (!json_array_size(gpus) && scan->cards)
		add_absence(&file);
	if (knowledge->failure)
		add_failure(&file);
	json_array_foreach(gpus, i, gpu) {
		const char *reason = json_get_text(gpu, "unusable_reason");

		if (reason && strcmp(reason, PROBLEM_PROBE_PENDING) != 0 &&
		    !problem_has_trait(reason, IS_PROBE_FAILURE))
			add_unusable(&file, i);
	}
	add_cards(&file);
	json_array_append(file.problems, problems_find(earlier, PROBLEM_ATTRIBUTE_FAILED));
	return file.problems;
}
