//! A search over several MPI ranks against the same search in one.

use std::env;
use std::process::Command;

use chalco::prelude::*;
use chalco_kernels::{KnnSearch, Metric, knn};
use fastrand::Rng;
use mpi::traits::Communicator;

use crate::harness::{assert_refused, on_each_device};

const DIMENSION: usize = 5;
const QUERIES: usize = 9;

/// Starts itself again under Open MPI's `mpirun`, whose ranks then do the checking.
#[test]
fn several_ranks_give_the_result_of_one() {
    if env::var_os("OMPI_COMM_WORLD_SIZE").is_some() {
        let (universe, _) = mpi::initialize_with_threading(mpi::Threading::Funneled).unwrap();
        let world = universe.world();
        // After a panic, the other ranks would wait for this one.
        if std::panic::catch_unwind(|| as_one_of(&mpi::topology::SimpleCommunicator::world()))
            .is_err()
        {
            world.abort(1);
        }
        return println!("rank {} agrees", world.rank());
    }
    for count in [2, 3] {
        let output = Command::new("mpirun")
            .args(["--allow-run-as-root", "--oversubscribe", "--timeout", "120"])
            .args(["--mca", "btl", "self,vader", "-n", &count.to_string()])
            .arg(env::current_exe().unwrap())
            .args(["--exact", "--nocapture", "sharded::several_ranks_give_the_result_of_one"])
            .output()
            .expect("feature `mpi` is on, so this test needs mpirun");
        let [out, err] = [&output.stdout, &output.stderr].map(|text| String::from_utf8_lossy(text));
        assert!(output.status.success() && out.matches("agrees").count() == count, "{out}{err}");
    }
}

fn as_one_of(ranks: &impl Communicator) {
    let (rank, count) = (ranks.rank() as usize, ranks.size() as usize);
    // Every rank draws the same numbers. Many distances tie, and many more do once they are `f32`s.
    let draw = |rng: &mut Rng, len: usize| -> Vec<f32> {
        let number = |_| match rng.u8(..100) {
            0 => f32::NAN,
            1..6 => 1e5,
            6 => 3e19,
            _ => rng.i8(-2..=2).into(),
        };
        (0..len * DIMENSION).map(number).collect()
    };
    on_each_device(|device, resources| {
        let rng = &mut Rng::with_seed(1);
        let queries = device.upload(&draw(rng, QUERIES))?.reshape([QUERIES, DIMENSION])?;
        let outputs =
            |k| chalco::Result::Ok((device.zeros([QUERIES, k])?, device.zeros([QUERIES, k])?));
        for (len, k) in [(0, 2), (1, 3), (40, 0), (40, 50), (300, 17)] {
            for metric in [Metric::L2, Metric::InnerProduct] {
                let base = device.upload(&draw(rng, len))?.reshape([len, DIMENSION])?;
                let (mut whole, mut sharded) = (outputs(k)?, outputs(k)?);
                knn(resources, metric, &base, &queries, &mut whole.0, &mut whole.1)?;

                let start = |rank: usize| len * rank * rank / (count * count);
                let mut search = KnnSearch::new(resources, metric, &queries, k)?;
                search.add(&base.slice(start(rank)..start(rank + 1))?)?;
                search.finish_across(ranks, &mut sharded.0, &mut sharded.1)?;
                let [expected, found] = [&whole, &sharded].map(|(distances, ids)| {
                    format!("{:?}", (distances.to_vec().unwrap(), ids.to_vec().unwrap()))
                });
                assert_eq!(found, expected, "{len} vectors, k = {k}, {metric:?}");
            }
        }

        let finish = |k, room| {
            let (mut distances, mut ids) = outputs(room)?;
            let search = KnnSearch::new(resources, Metric::L2, &queries, k)?;
            search.finish_across(ranks, &mut distances, &mut ids)
        };
        assert_refused(finish(rank + 1, rank + 1), "the k on rank 1 is not that on rank 0");
        match rank {
            1 => assert_refused(finish(2, 3), "shape"),
            _ => assert_refused(finish(2, 2), "the search failed on rank 1"),
        }
        Ok(())
    });
}
