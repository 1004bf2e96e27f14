//! Buffers.

use std::sync::Mutex;

use crate::client::*;
use crate::hosting::hosted;

fn sub_buffer(buffer: Handle, flags: u64, origin: usize, size: usize) -> Result<Handle, cl_int> {
    let region = cl_buffer_region { origin, size };
    create!(clCreateSubBuffer(buffer, flags, CL_BUFFER_CREATE_TYPE_REGION, pointer(&region)))
}

fn map(cl: &Cl, buffer: Handle, flags: u64, offset: usize, size: usize) -> Result<Handle, cl_int> {
    create!(clEnqueueMapBuffer(
        cl.queue,
        buffer,
        CL_TRUE,
        flags,
        offset,
        size,
        0,
        null(),
        null_mut()
    ))
}

#[test]
fn a_kernel_on_a_sub_buffer_changes_that_part_of_its_parent() {
    hosted(|cl| {
        let parent = cl.buffer(&[1; 192]);
        launch(cl.queue, cl.adder(sub_buffer(parent, 0, 256, 256).unwrap(), 4), 64, &[]);
        assert_eq!(cl.read(parent), [[1; 64], [5; 64], [1; 64]].concat());
        assert_eq!(sub_buffer(parent, 0, 4, 4), Err(CL_MISALIGNED_SUB_BUFFER_OFFSET));
        assert_eq!(sub_buffer(parent, 0, 512, 257), Err(CL_INVALID_VALUE));
        assert_eq!(sub_buffer(parent, 0, 256, usize::MAX), Err(CL_INVALID_VALUE));
    });
}

#[test]
fn rectangles_follow_both_sides_pitches() {
    hosted(|cl| {
        let (queue, grid) = (cl.queue, cl.buffer(&Vec::from_iter(0..16)));
        let (zero, inner, size) = ([0; 3].as_ptr(), [4, 1, 0].as_ptr(), [8, 2, 1].as_ptr());
        let mut words = [-1; 6];
        let to = pointer_mut(&mut words);
        enqueue!(clEnqueueReadBufferRect(
            queue, grid, CL_TRUE, inner, zero, size, 16, 0, 12, 0, to
        ))
        .unwrap();
        assert_eq!(words, [5, 6, -1, 9, 10, -1]);

        let copy =
            |to| enqueue!(clEnqueueCopyBufferRect(queue, grid, grid, zero, to, size, 16, 0, 16, 0));
        assert_eq!(copy(inner), Err(CL_MEM_COPY_OVERLAP));
        copy([8, 0, 0].as_ptr()).unwrap();
        enqueue!(clEnqueueFillBuffer(queue, grid, pointer(&[7, 8]), 8, 48, 16)).unwrap();
        assert_eq!(cl.read(grid), [0, 1, 0, 1, 4, 5, 4, 5, 8, 9, 10, 11, 7, 8, 7, 8]);
    });
}

#[test]
fn a_map_shows_the_card_and_an_unmap_writes_back() {
    hosted(|cl| {
        let buffer = cl.buffer(&[1, 2, 3, 4]);
        launch(cl.queue, cl.adder(buffer, 10), 4, &[]);
        let mapped = map(cl, buffer, CL_MAP_READ | CL_MAP_WRITE, 4, 8).unwrap();
        assert_eq!(unsafe { mapped.cast::<[i32; 2]>().replace([-1, -2]) }, [12, 13]);
        let unmap = || enqueue!(clEnqueueUnmapMemObject(cl.queue, buffer, mapped));
        unmap().unwrap();
        assert_eq!(unmap(), Err(CL_INVALID_VALUE));
        assert_eq!(cl.read(buffer), [11, -1, -2, 14]);
    });
}

#[test]
fn the_hosts_own_memory_is_taken_at_first_use_and_mapped_in_place() {
    hosted(|cl| {
        let words = Box::into_raw(Box::new([0; 2]));
        let buffer =
            create!(clCreateBuffer(cl.context, CL_MEM_USE_HOST_PTR, 8, words.cast())).unwrap();
        unsafe { words.write([3, 4]) };
        launch(cl.queue, cl.adder(buffer, 1), 2, &[]);
        assert_eq!(map(cl, buffer, CL_MAP_READ, 0, 8), Ok(words.cast()));
        assert_eq!(unsafe { words.read() }, [4, 5]);
    });
}

#[test]
fn a_write_sees_what_an_earlier_read_put_in_its_source() {
    hosted(|cl| {
        let (first, second, mut word) = (cl.buffer(&[7]), cl.buffer(&[0]), 0);
        let word = pointer_mut(&mut word);
        enqueue!(clEnqueueReadBuffer(cl.queue, first, CL_FALSE, 0, 4, word)).unwrap();
        enqueue!(clEnqueueWriteBuffer(cl.queue, second, CL_FALSE, 0, 4, word)).unwrap();
        assert_eq!(cl.read(second), [7]);
    });
}

#[test]
fn a_small_write_takes_its_bytes_when_it_is_enqueued() {
    hosted(|cl| {
        let buffer = cl.buffer(&[0; 3]);
        for (offset, word) in [(0, 5), (4, 6), (8, 7)] {
            enqueue!(clEnqueueWriteBuffer(cl.queue, buffer, CL_FALSE, offset, 4, pointer(&word)))
                .unwrap();
        }
        assert_eq!(cl.read(buffer), [5, 6, 7]);
    });
}

#[test]
fn flags_that_conflict_or_forbid_the_host_are_enforced() {
    hosted(|cl| {
        let buffer = |flags, size| create!(clCreateBuffer(cl.context, flags, size, null_mut()));
        assert_eq!(buffer(CL_MEM_READ_ONLY | CL_MEM_WRITE_ONLY, 4), Err(CL_INVALID_VALUE));
        assert_eq!(buffer(CL_MEM_COPY_HOST_PTR, 4), Err(CL_INVALID_HOST_PTR));
        assert_eq!(buffer(0, 0), Err(CL_INVALID_BUFFER_SIZE));
        assert_eq!(buffer(0, usize::MAX), Err(CL_INVALID_BUFFER_SIZE));
        let guarded = buffer(CL_MEM_READ_ONLY | CL_MEM_HOST_WRITE_ONLY, 4).unwrap();
        assert_eq!(sub_buffer(guarded, CL_MEM_READ_WRITE, 0, 4), Err(CL_INVALID_VALUE));
        let part = sub_buffer(guarded, 0, 0, 4).unwrap();
        assert_eq!(map(cl, part, CL_MAP_READ, 0, 4), Err(CL_INVALID_OPERATION));
        assert!(map(cl, part, CL_MAP_WRITE_INVALIDATE_REGION, 0, 4).is_ok());
    });
}

#[test]
fn destructors_run_last_first_once_commands_are_done_with_the_buffer() {
    static CALLS: Mutex<Vec<usize>> = Mutex::new(Vec::new());
    extern "C" fn destructor(_: Handle, number: Handle) {
        CALLS.lock().unwrap().push(number.addr());
    }
    hosted(|cl| {
        let (buffer, gate) = (cl.buffer(&[0]), cl.user_event());
        for number in [1, 2] {
            ok!(clSetMemObjectDestructorCallback(buffer, Some(destructor), number as Handle));
        }
        launch(cl.queue, cl.adder(buffer, 1), 1, &[gate]);
        ok!(clReleaseMemObject(buffer));
        assert!(CALLS.lock().unwrap().is_empty());
        ok!(clSetUserEventStatus(gate, CL_COMPLETE));
        crate::events::wait_until(|| *CALLS.lock().unwrap() == [2, 1]);
    });
}

#[test]
fn memory_runs_out_and_comes_back_when_released() {
    hosted(|cl| {
        let quarter = || create!(clCreateBuffer(cl.context, 0, 256 << 20, null_mut()));
        let buffers = [(); 4].map(|()| quarter().unwrap());
        assert_eq!(quarter(), Err(CL_MEM_OBJECT_ALLOCATION_FAILURE));
        launch(cl.queue, cl.adder(buffers[0], 1), 1, &[]);
        ok!(clReleaseMemObject(buffers[0]));
        assert!(quarter().is_ok());
    });
}
