#include "daemon/inventory/diagnose.h"

#include "daemon/inventory/access.h"
#include "daemon/inventory/pci.h"
#include "proto/model/field.h"
#include "proto/model/problem.h"
#include "proto/rocm/runtime.h"
#include "proto/util/json.h"

#include <errno.h>

struct diagnosis {
	const struct scan *scan;
	const struct probe_results *results;
	const json_t *gpus;
	json_t *problems;
};

static json_t *as_warning_unless(bool is_error, json_t *problem)
{
	if (!is_error)
		problem_set_severity(problem, SEVERITY_WARNING);
	return problem;
}

static bool has_kfd_node(const json_t *gpus, const char *address)
{
	const json_t *gpu;
	size_t i;

	json_array_foreach(gpus, i, gpu)
		if (json_is(gpu, "pci_address", address))
			return true;
	return false;
}

/* The GPU of a KFD node that cannot be read is not known, so it may be any card that lacks one. */
static bool lacks_an_instinct(const struct diagnosis *diagnosis)
{
	const char *address;
	json_t *card;

	json_object_foreach(diagnosis->scan->cards, address, card)
		if (json_get_bool(card, "instinct") && !pci_has_other_driver(card) &&
		    !has_kfd_node(diagnosis->gpus, address))
			return true;
	return false;
}

static bool costs_an_instinct(const struct diagnosis *diagnosis, const json_t *gpu)
{
	const json_t *scanned =
		json_array_get(diagnosis->scan->gpus, (size_t)json_get_int(gpu, "index", 0));

	/* A device cgroup is somebody's choice, but any other cause is a fault. */
	if (json_get_int(scanned, "read_error", EPERM) != EPERM)
		return lacks_an_instinct(diagnosis);
	return pci_gpu_is_instinct(diagnosis->scan->cards, gpu);
}

static void explain_unsupported(const struct diagnosis *diagnosis, const json_t *gpu,
				struct buffer *out)
{
	const json_t *runtime = json_object_get(diagnosis->results->report, "runtime");
	const char *name = json_get_text(gpu, "name"), *path = json_get_text(runtime, "path");
	unsigned int first = name ? runtime_first_release(name) : 0;
	unsigned int last = name ? runtime_last_release(name) : 0;

	buffer_printf(out, "the runtime %s does not know %s; install ", path ? path : "in use",
		      name ? name : "this GPU");
	if (last)
		buffer_printf(out, "ROCm %u.%u, the last that does", last / 100, last % 100);
	else if (first)
		buffer_printf(out, "ROCm %u.%u or later", first / 100, first % 100);
	else
		buffer_puts(out, "a newer ROCm");
	buffer_puts(out, ", or point HSA_RUNTIME_LIB at one and restart gpuinfod");
}

static void explain_unreadable(const json_t *scanned, struct buffer *out)
{
	int error = (int)json_get_int(scanned, "read_error", ENODATA);

	buffer_printf(out, "cannot read the properties of KFD's node %lld: %s; %s",
		      json_get_int(scanned, "kfd_node", 0), strerror(error),
		      error == EPERM ? "a device cgroup denies its render node; allow that in the "
				       "container's or the unit's device list"
				     : "see dmesg");
}

static void explain_unusable(const struct diagnosis *diagnosis, size_t index, struct buffer *out)
{
	const json_t *gpu = json_array_get(diagnosis->gpus, index);
	const char *node = json_get_text(gpu, "render_node");

	if (json_is(gpu, "unusable_reason", PROBLEM_GPU_UNSUPPORTED))
		explain_unsupported(diagnosis, gpu, out);
	else if (json_is(gpu, "unusable_reason", PROBLEM_KFD_NODE_UNREADABLE))
		explain_unreadable(json_array_get(diagnosis->scan->gpus, index), out);
	else if (json_is(gpu, "unusable_reason", PROBLEM_GPU_NOT_VISIBLE))
		buffer_puts(out, "the runtime knows this processor but made no agent for it; see "
				 "dmesg, then reload gpuinfod");
	else if (scan_is_withheld(diagnosis->scan, index))
		buffer_puts(out, "not given to this container or job; to use a GPU here, pass in "
				 "its render node under /dev/dri");
	else
		access_explain(diagnosis->scan, node ? node : "the render node",
			       &diagnosis->scan->render_nodes[index], 0, out);
}

/* The indices of the GPUs that have @reason and, unless it is negative, this @chip_id. */
static json_t *find_unusable(const struct diagnosis *diagnosis, const char *reason,
			     json_int_t chip_id)
{
	json_t *indices = json_array(), *gpu;
	size_t i;

	json_array_foreach(diagnosis->gpus, i, gpu)
		if (json_is(gpu, "unusable_reason", reason) &&
		    (chip_id < 0 || json_get_int(gpu, "chip_id", 0) == chip_id))
			json_array_append_new(indices, json_integer((json_int_t)i));
	return indices;
}

static bool any_has_reason(const struct diagnosis *diagnosis, const char *reason)
{
	json_t *indices = find_unusable(diagnosis, reason, -1);
	bool any = json_array_size(indices);

	json_decref(indices);
	return any;
}

/* One problem covers all GPUs of a kind, and is made when the first of them comes up. */
static void add_unusable(struct diagnosis *diagnosis, size_t index, const char *reason)
{
	const json_t *gpu = json_array_get(diagnosis->gpus, index);
	json_t *indices = find_unusable(diagnosis, reason, json_get_int(gpu, "chip_id", 0));
	bool is_error =
		costs_an_instinct(diagnosis, gpu) && !scan_is_withheld(diagnosis->scan, index);
	struct buffer text = { 0 };
	json_t *problem;

	if (json_integer_value(json_array_get(indices, 0)) != (json_int_t)index) {
		json_decref(indices);
		return;
	}
	buffer_puts(&text, json_array_size(indices) > 1 ? "GPUs " : "GPU ");
	buffer_add_json_ranges(&text, indices);
	buffer_puts(&text, ": ");
	explain_unusable(diagnosis, index, &text);
	problem = problem_new(reason, "%s", buffer_text(&text));
	json_put(problem, "gpus", indices);
	json_array_append_new(diagnosis->problems, as_warning_unless(is_error, problem));
	buffer_free(&text);
}

static bool any_is_usable(const json_t *gpus)
{
	const json_t *gpu;
	size_t i;

	json_array_foreach(gpus, i, gpu)
		if (json_get_bool(gpu, "usable"))
			return true;
	return false;
}

/* A failure is an error if it costs the node an Instinct, or all of its GPUs. */
static bool failure_is_error(const struct diagnosis *diagnosis, const json_t *failure)
{
	const char *code = json_get_text(failure, "code");
	/* Under WSL2, a runtime that fails leaves not even a list of the GPUs. */
	bool any_left_out = diagnosis->scan->has_dxg;
	bool any_usable = any_is_usable(diagnosis->gpus), instinct_left_out = false;
	const json_t *gpu;
	size_t i;

	json_array_foreach(diagnosis->gpus, i, gpu) {
		bool left_out = json_is(gpu, "unusable_reason", code);

		any_left_out |= left_out;
		instinct_left_out |= left_out && costs_an_instinct(diagnosis, gpu);
	}
	/* The GPUs then count as usable, and only the probe knows whether a runtime is broken. */
	if (!strcmp(code, PROBLEM_RUNTIME_NOT_FOUND))
		return problem_is_error(failure) && !diagnosis->results->report &&
		       (any_usable || any_left_out);
	return any_usable ? instinct_left_out : any_left_out;
}

static void add_failure(struct diagnosis *diagnosis, const json_t *failure)
{
	const char *code = json_get_text(failure, "code");
	json_t *problem = problem_new(
		code, "%s%s", json_get_text(failure, "message"),
		diagnosis->results->report && any_is_usable(diagnosis->gpus)
			? " (what an earlier probe found stands until a retry fails too)"
			: "");

	problem_set_severity(problem, failure_is_error(diagnosis, failure) ? SEVERITY_ERROR
									   : SEVERITY_WARNING);
	json_put(problem, "gpus", field_from_list(find_unusable(diagnosis, code, -1)));
	json_array_append_new(diagnosis->problems, problem);
}

/*
 * For a card without a KFD node. With @hidden_nodes, some cannot be read, and one may be its own if
 * amdgpu has the card.
 */
static json_t *diagnose_card(const struct scan *scan, const char *address, bool hidden_nodes)
{
	const json_t *card = json_object_get(scan->cards, address);
	bool instinct = json_get_bool(card, "instinct");

	/* An old Radeon that has the driver "radeon" is where it belongs. */
	if (pci_has_other_driver(card) && !json_is(card, "driver", "radeon"))
		return problem_new(PROBLEM_GPU_PASSED_THROUGH,
				   "the card at %s is bound to %s; bind it to amdgpu to use it on "
				   "this host",
				   address, json_get_text(card, "driver"));
	if (pci_has_other_driver(card) || (hidden_nodes && json_is(card, "driver", "amdgpu")) ||
	    (!instinct && !scan->has_topology))
		return NULL;
	return as_warning_unless(
		instinct, problem_new(PROBLEM_GPU_NOT_INITIALIZED,
				      "the %scard at %s is on the PCI bus, but amdgpu has no KFD "
				      "node for it; see 'dmesg | grep amdgpu', then reload the "
				      "driver or reboot",
				      instinct ? "Instinct " : "", address));
}

static bool any_lacks_address(const json_t *gpus)
{
	const json_t *gpu;
	size_t i;

	json_array_foreach(gpus, i, gpu)
		if (!json_object_get(gpu, "pci_address"))
			return true;
	return false;
}

static void add_cards(struct diagnosis *diagnosis)
{
	bool hidden_nodes = any_lacks_address(diagnosis->scan->gpus);
	const char *address;
	json_t *card;

	json_object_foreach(diagnosis->scan->cards, address, card) {
		json_t *problem = has_kfd_node(diagnosis->gpus, address)
					  ? NULL
					  : diagnose_card(diagnosis->scan, address, hidden_nodes);

		if (problem)
			problems_add_for_card(diagnosis->problems, address, problem);
	}
}

static json_t *explain_no_gpu(const struct scan *scan)
{
	const char *address;
	json_t *card;

	if (scan->has_dxg)
		return problem_new(
			PROBLEM_NO_GPU,
			"the runtime finds no GPU under WSL2; that takes AMD's driver for "
			"Windows, a ROCm for WSL with librocdxg and, for ROCm 7.2, "
			"HSA_ENABLE_DXG_DETECTION=1");
	if (scan->has_topology)
		return problem_new(PROBLEM_NO_GPU,
				   "amdgpu is loaded, but has no GPU; if there should "
				   "be one, see lspci and dmesg");
	json_object_foreach(scan->cards, address, card)
		if (!pci_has_other_driver(card))
			return problem_new(
				PROBLEM_NO_DRIVER,
				"there are AMD GPUs, but the amdgpu driver is not loaded "
				"or did not start; run 'modprobe amdgpu' and see dmesg");
	return as_warning_unless(
		false,
		problem_new(PROBLEM_NO_DRIVER,
			    "the amdgpu driver is not loaded, and the PCI bus has no GPU for "
			    "it; if there should be one, see lspci and run 'modprobe amdgpu'"));
}

static json_t *explain_pending(const struct diagnosis *diagnosis)
{
	if (any_has_reason(diagnosis, PROBLEM_PROBE_PENDING))
		return problem_new(PROBLEM_PROBE_PENDING,
				   "the GPUs have changed, and the runtime is asked once they have "
				   "settled; try again shortly");
	if (diagnosis->results->outdated)
		return problem_new(PROBLEM_PROBE_PENDING,
				   "the runtime has been replaced, and the new "
				   "one is about to be asked; try again shortly");
	return NULL;
}

json_t *diagnose(const struct scan *scan, const struct probe_results *results, const json_t *gpus)
{
	struct diagnosis diagnosis = { scan, results, gpus, json_array() };
	const json_t *reported = json_object_get(results->report, "problems"), *gpu;
	size_t i;

	json_array_append_new(diagnosis.problems, explain_pending(&diagnosis));
	if (!json_array_size(gpus) && scan->cards)
		json_array_append_new(diagnosis.problems, explain_no_gpu(scan));
	if (results->failure)
		add_failure(&diagnosis, results->failure);
	json_array_foreach(gpus, i, gpu) {
		const char *reason = json_get_text(gpu, "unusable_reason");

		if (reason && !problem_has_trait(reason, IS_PROBE_FAILURE | HIDES_VERDICT))
			add_unusable(&diagnosis, i, reason);
	}
	add_cards(&diagnosis);
	json_array_append(diagnosis.problems, problems_find(reported, PROBLEM_ATTRIBUTE_FAILED));
	return diagnosis.problems;
}
