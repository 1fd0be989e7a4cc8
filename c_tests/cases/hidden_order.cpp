// Two uses of a workspace, in an order that the shim does not follow.
#include <cuda.h>

#include "workspace_users.h"

// The event's first recording is too early to order anything.
static void use_twice(cudaEvent_t event, const std::function<void(cudaStream_t first, cudaStream_t second)> &order) {
  WorkspaceUsers users;
  OK(cudaEventRecord(event, users.streams[0]));
  users.hold_both();
  users.use(0);
  order(users.streams[0], users.streams[1]);
  users.use(1);
  users.open_and_expect_right();
}

static CUgraphExec build_graph(decltype(&cuGraphAddEventWaitNode) add_node, cudaEvent_t event) {
  CUgraph graph;
  CUgraphNode node;
  OK(cuGraphCreate(&graph, 0));
  OK(add_node(&node, graph, nullptr, 0, event));
  return instantiate(graph);
}

// An empty node ignores the event.
template <CUgraphNodeType type>
static CUresult add_by_type(CUgraphNode *node, CUgraph graph, const CUgraphNode *after, size_t count, CUevent event) {
  CUgraphNodeParams parameters = {};
  parameters.type = type;
  if (type == CU_GRAPH_NODE_TYPE_WAIT_EVENT) parameters.eventWait.event = event;
  return cuGraphAddNode(node, graph, after, nullptr, count, &parameters);
}

static cudaGraphExec_t graph_that_waits_for(CUdeviceptr flag) {
  return graph_of([&](cudaStream_t in) { OK(cuStreamWaitValue32(in, flag, 1, CU_STREAM_WAIT_VALUE_EQ)); });
}

static void order_by_a_waiting_graph(cudaGraphExec_t graph, cudaEvent_t event) {
  use_twice(event, [&](cudaStream_t first, cudaStream_t second) {
    OK(cudaEventRecord(event, first));
    OK(cudaGraphLaunch(graph, second));
  });
}

static void order_by_a_recording_graph(cudaGraphExec_t graph, cudaEvent_t event) {
  use_twice(event, [&](cudaStream_t first, cudaStream_t second) {
    OK(cudaGraphLaunch(graph, first));
    OK(cudaStreamWaitEvent(second, event, 0));
  });
}

CASE(workspace_ordered_by_a_captured_wait) {
  cudaEvent_t event = new_event();
  const auto wait = [&](cudaStream_t in) { OK(cudaStreamWaitEvent(in, event, cudaEventWaitExternal)); };
  order_by_a_waiting_graph(graph_of(wait), event);
}

CASE(workspace_ordered_by_a_captured_recording) {
  cudaEvent_t event = new_event();
  const auto record = [&](cudaStream_t in) { OK(cudaEventRecordWithFlags(event, in, cudaEventRecordExternal)); };
  order_by_a_recording_graph(graph_of(record), event);
}

CASE(workspace_ordered_by_a_wait_node) {
  cudaEvent_t event = new_event();
  order_by_a_waiting_graph(build_graph(cuGraphAddEventWaitNode, event), event);
}

CASE(workspace_ordered_by_a_record_node) {
  cudaEvent_t event = new_event();
  order_by_a_recording_graph(build_graph(cuGraphAddEventRecordNode, event), event);
}

CASE(workspace_ordered_by_a_node_of_the_waiting_type) {
  cudaEvent_t event = new_event();
  order_by_a_waiting_graph(build_graph(add_by_type<CU_GRAPH_NODE_TYPE_WAIT_EVENT>, event), event);
}

CASE(workspace_not_ordered_by_a_node_of_the_empty_type) {
  cudaEvent_t event = new_event();
  order_by_a_waiting_graph(build_graph(add_by_type<CU_GRAPH_NODE_TYPE_EMPTY>, event), event);
}

CASE(workspace_ordered_by_a_value_that_a_graph_waits_for) {
  const auto flag = reinterpret_cast<CUdeviceptr>(new_array(1, 0));
  cudaGraphExec_t graph = graph_that_waits_for(flag);
  use_twice(new_event(), [&](cudaStream_t first, cudaStream_t second) {
    OK(cuStreamWriteValue32(first, flag, 1, CU_STREAM_WRITE_VALUE_DEFAULT));
    OK(cudaGraphLaunch(graph, second));
  });
}

CASE(workspace_not_ordered_by_a_graph_of_kernels) {
  cudaGraphExec_t graph = graph_of_one_kernel();
  use_twice(new_event(), [&](cudaStream_t, cudaStream_t second) { OK(cudaGraphLaunch(graph, second)); });
}

static void record_the_whole_context(cudaEvent_t event) {
  CUcontext context;
  OK(cuCtxGetCurrent(&context));
  OK(cuCtxRecordEvent(context, event));
}

CASE(workspace_ordered_by_an_event_of_the_whole_context) {
  cudaEvent_t event = new_event();
  use_twice(event, [&](cudaStream_t, cudaStream_t second) {
    record_the_whole_context(event);
    OK(cudaStreamWaitEvent(second, event, 0));
  });
}

// Only the last of a line's launches may have the second attribute, which records the event.
static void launch_in_a_loop_and_wait(bool records) {
  cudaEvent_t event = new_event();
  float *array = new_array(1, 0);
  cudaLaunchAttribute attributes[2] = {};
  attributes[0].id = cudaLaunchAttributePriority;
  attributes[1].id = cudaLaunchAttributeProgrammaticEvent;
  attributes[1].val.programmaticEvent.event = event;
  use_twice(event, [&](cudaStream_t first, cudaStream_t second) {
    for (int i = 0; i <= Doubling::kRepeats; i++) {
      OK(launch_configured(first, fill_kernel(), array, attributes, 1 + (records && i == Doubling::kRepeats)));
    }
    OK(cudaStreamWaitEvent(second, event, 0));
  });
}

CASE(workspace_ordered_by_an_event_that_a_launch_records) { launch_in_a_loop_and_wait(true); }

CASE(workspace_not_ordered_by_a_launch_with_other_attributes) { launch_in_a_loop_and_wait(false); }

// Each line launches the graph often enough to skip the rules.
CASE(workspace_ordered_by_launches_of_one_graph) {
  cudaGraphExec_t graph = graph_of_one_kernel();
  WorkspaceUsers users;
  for (int i = 0; i <= Doubling::kRepeats; i++) {
    const bool is_last = i == Doubling::kRepeats;
    if (is_last) users.hold_both();
    if (is_last || i == 0) users.use(0);
    OK(cudaGraphLaunch(graph, users.streams[0]));
    OK(cudaGraphLaunch(graph, users.streams[1]));
    if (is_last || i == 0) users.use(1);
    if (!is_last) OK(cudaDeviceSynchronize());
  }
  users.open_and_expect_right();
}

CASE(workspace_ordered_by_a_value_that_an_earlier_graph_waits_for) {
  const auto flag = reinterpret_cast<CUdeviceptr>(new_array(1, 0));
  cudaGraphExec_t graph = graph_that_waits_for(flag);
  WorkspaceUsers users;
  users.hold_both();
  OK(cudaGraphLaunch(graph, users.streams[1]));
  users.use(0);
  OK(cuStreamWriteValue32(users.streams[0], flag, 1, CU_STREAM_WRITE_VALUE_DEFAULT));
  users.use(1);
  users.open_and_expect_right();
}

CASE(workspace_ordered_by_a_host_function_on_the_legacy_stream) {
  WorkspaceUsers users;
  users.streams[1] = new_stream(cudaStreamDefault);
  users.gate.close(users.streams[0]);
  Signal first_is_done;
  first_is_done.hold(cudaStreamLegacy);
  users.use(0);
  users.use(1);
  users.gate.open();
  OK(cudaStreamSynchronize(users.streams[0]));
  first_is_done.set();
  EXPECT(users.is_right(0) && users.is_right(1));
}

// After this many uses, the shim no longer records events of its own to see whether they are over.
static void use_for_long_then_wait(const std::function<void(cudaStream_t)> &wait) {
  WorkspaceUsers users;
  for (int i = 0; i < 75; i++) users.use(0);
  wait(users.streams[0]);
  users.use(1);
  EXPECT(users.is_right(0) && users.is_right(1));
}

CASE(workspace_ordered_by_a_host_function_on_a_third_stream) {
  cudaStream_t third = new_stream();
  Signal first_is_done;
  use_for_long_then_wait([&](cudaStream_t first) {
    WorkspaceUsers::order(first, third);
    first_is_done.set_after(third);
    first_is_done.wait();
  });
}

CASE(workspace_ordered_by_the_host_with_an_event_of_the_whole_context) {
  cudaEvent_t event = new_event();
  use_for_long_then_wait([&](cudaStream_t) {
    record_the_whole_context(event);
    OK(cudaEventSynchronize(event));
  });
}
