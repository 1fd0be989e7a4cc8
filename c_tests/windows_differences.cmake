# Where a row of expectations.cmake does not hold on Windows. docs/platforms.md says why.
#
#   on_windows(BUILDS  BARE REPAIR CHECK  FINDING  NAME...)

set(every_build "shared;static;per_thread")
set(static_runtime "static;per_thread")

# A program's own exit handlers run before any DLL shuts down, so these are no fault.
on_windows("${every_build}"     passes passes passes silent
  calls_in_a_static_destructor calls_in_an_exit_handler fft_plan_destroyed_at_exit
  workers_joined_by_a_late_destructor)
on_windows(shared               passes passes passes silent kernel_of_another_file_launched_at_exit)

# The system kills the workers before any DLL shuts down.
on_windows(shared               passes passes passes exit-with-workers/warning/none main_returns_while_workers_compute)
on_windows(shared               7      7      7      exit-with-workers/warning/none worker_exits_while_others_compute)

# MinGW no longer runs thread-local destructors by then.
on_windows("${every_build}"     -      -      -      silent thread_local_destructor_of_a_thread_joined_late)

# A static runtime hides its events, so sharing is repaired but cannot be proven.
on_windows("${static_runtime}"  -      passes -      silent
  workspace_on_two_streams workspace_on_two_handles workspaces_overlap workspace_event_recorded_too_early
  per_thread_streams_overlap per_thread_streams_share_scratch per_thread_streams_share_a_workspace
  workspace_race_when_nothing_can_be_allocated workspace_race_when_no_event_can_be_created
  threads_end_with_work_on_their_per_thread_streams workspace_on_a_second_stream_after_many_calls
  workspace_loop_goes_on_beside_a_second_stream workspace_loop_goes_on_after_a_second_stream
  workspace_loop_is_in_flight_behind_a_refused_call)
# Likewise its captures.
on_windows("${static_runtime}"  -      passes -      silent handle_created_during_a_capture)

# It hides the end of a stream, so a thread's choice is restored only once a race is suspected.
on_windows("${static_runtime}"  fails  any    fails  handle-race/warning
  stream_replaced_before_each_use race_when_no_event_can_be_created)
on_windows("${static_runtime}"  -      -      -      silent loop_then_stream_set_by_another_thread
  held_stream_chosen_and_then_replaced stream_replaced_after_the_host_waits_have_ended)

# It hides these faults altogether.
on_windows("${static_runtime}"  -      -      -      silent
  workspace_on_two_branches_of_a_graph per_thread_streams_when_no_stream_can_be_created
  handle_destroyed_during_a_capture stream_destroyed_under_its_handle stream_used_after_destroy
  recycled_handles_give_way_to_an_allocation kernel_of_another_file_launched_at_exit
  lanes_give_way_to_an_allocation lanes_give_way_to_a_handle spare_workspaces_give_way_to_an_allocation
  capture_begins_while_lanes_are_destroyed handles_churn_during_a_capture thread_ends_in_the_middle_of_a_capture
  main_returns_while_workers_compute worker_exits_while_others_compute
  kernel_faults_between_innocent_ones faulting_kernel_named_exactly loop_of_launches_then_a_fault
  loop_then_stream_destroyed loop_of_launches_then_stream_destroyed recycled_handles_count_as_free_memory
  loop_of_configured_launches_then_a_destroyed_stream loop_of_configured_launches_then_another_kernel_faults
  loop_of_graph_launches_then_a_destroyed_stream suspect_of_an_unloaded_module
  loop_of_launches_then_an_unload_and_a_fault
  loop_of_queries_then_stream_destroyed stream_destroyed_after_thousands_of_others)

# So are calls to the driver hidden.
on_windows("${every_build}"     -      -      -      silent driver_stream_used_after_destroy
  capture_begun_far_down_a_stack)
on_windows("${every_build}"     fails  passes fails  wrong-context/error/repaired handle_outlives_its_context)
on_windows("${every_build}"     fails  passes fails  workspace-race/note
  workspace_not_ordered_by_a_graph_of_kernels workspace_not_ordered_by_a_launch_with_other_attributes
  workspace_not_ordered_by_a_node_of_the_empty_type)
