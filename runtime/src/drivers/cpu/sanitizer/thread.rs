//! Runs one thread's steps.

use std::array::from_fn;
use std::cell::RefCell;
use std::rc::Rc;

use super::access::Copies;
use super::memory::Memory;
use super::order::Who;
use super::strays::Strays;
use super::sync::{Spot, State};
use super::{Launch, Setting, Team, arithmetic};
use crate::abi::bytecode::{Exchange, Input, Instruction, MatrixOp, SyncPoint};
use crate::abi::{POLL_INTERVAL, RawFault, Scope, WARP_SIZE};
use crate::drivers::cpu::grid::unravel;
use crate::drivers::cpu::warp::source_lane;
use crate::drivers::cpu::{Piece, Seat, print};

/// How many iterations a loop that may be waiting makes before other threads get to run.
const ITERATIONS_PER_PAUSE: u32 = 64;

pub(super) struct Thread<'a> {
    pub setting: &'a Setting<'a>,
    pub registers: Box<[u64]>,
    pub locals: Vec<Memory>,
    pub copies: Copies,
    pub has_faulted: bool,
    /// Its step and its deciding registers at its last pause, unless it has changed memory since.
    pub last_pause: Option<(usize, Box<[u64]>)>,
    who: Who,
    /// The step that it is at.
    step: usize,
    iterations: u32,
    /// The iterations of loops that end, which never pause.
    counted: u32,
    strays: Strays,
    printed: Vec<Piece>,
}

/// Why a thread can't go on alone.
enum Stop {
    End,
    /// So many of the first registers decide what it does next.
    Pause(usize),
    Sync(SyncPoint),
}

impl<'a> Thread<'a> {
    pub fn new(setting: &'a Setting<'a>, who: Who) -> Self {
        let registers = setting.program.registers.clone();
        let (locals, copies, has_faulted, last_pause, step, iterations, strays, printed) =
            Default::default();
        Thread {
            setting,
            registers,
            locals,
            copies,
            has_faulted,
            last_pause,
            who,
            step,
            iterations,
            counted: 0,
            strays,
            printed,
        }
    }

    #[inline(always)]
    pub fn spot(&self) -> Spot {
        Spot { step: self.step, who: self.who }
    }

    pub async fn run(mut self, seat: Seat, team: Rc<RefCell<Team>>, launch: &RefCell<Launch<'_>>) {
        loop {
            let stop = self.resume(&mut team.borrow_mut(), &mut launch.borrow_mut());
            match stop {
                Stop::End => break,
                Stop::Pause(deciding) => {
                    let now = Some((self.step, self.registers[..deciding].into()));
                    let idle = std::mem::replace(&mut self.last_pause, now) == self.last_pause;
                    team.borrow_mut().spinning = Some(self.spot());
                    seat.pause(idle).await;
                }
                Stop::Sync(point) => {
                    self.synchronise(point, &seat, &team, launch).await;
                    if matches!(point, SyncPoint::Grid) && launch.borrow().fault.is_some() {
                        break;
                    }
                }
            }
            self.step += 1;
        }
        team.borrow_mut().end(self.who, &mut launch.borrow_mut());
    }

    fn resume(&mut self, team: &mut Team, launch: &mut Launch) -> Stop {
        let steps = &*self.setting.program.steps;
        let end = steps.len();
        while self.step < end {
            let (step, registers) = (&steps[self.step], &mut *self.registers);
            if self.strays.any {
                let spot = Spot { step: self.step, who: self.who };
                self.strays.follow(steps, registers, spot, &mut launch.findings);
            }
            self.step = match step.instruction {
                Instruction::Compute { to, args: [a, b, c], .. } => {
                    registers[to] = (step.function)(registers[a], registers[b], registers[c]);
                    self.step + 1
                }
                Instruction::Goto { step } => step,
                Instruction::Unless { condition, step } if registers[condition] == 0 => step,
                Instruction::Check { ok, .. } if registers[ok] != 0 => self.step + 1,
                Instruction::Unless { .. } => self.step + 1,
                ref instruction => match self.act(instruction, team, launch) {
                    Some(stop) => return stop,
                    None => self.step + 1,
                },
            };
        }
        Stop::End
    }

    fn act(
        &mut self,
        instruction: &Instruction,
        team: &mut Team,
        launch: &mut Launch,
    ) -> Option<Stop> {
        match *instruction {
            Instruction::Compute { .. } | Instruction::Goto { .. } | Instruction::Unless { .. } => {
            }
            Instruction::Access(ref access) => {
                let happens = self.registers[access.guard] != 0;
                let bits = if happens { self.access(access, team, launch) } else { 0 };
                if let Some(to) = access.to {
                    self.set(to, bits);
                }
            }
            Instruction::Input { to, input } => self.set(to, self.input(input)),
            Instruction::Poll { deciding } => {
                self.iterations = self.iterations.wrapping_add(1);
                if self.iterations.is_multiple_of(POLL_INTERVAL) && launch.fault.is_some() {
                    return Some(Stop::End);
                }
                return self
                    .iterations
                    .is_multiple_of(ITERATIONS_PER_PAUSE)
                    .then_some(Stop::Pause(deciding));
            }
            Instruction::PollCounted => {
                self.counted = self.counted.wrapping_add(1);
                let is_due = self.counted.is_multiple_of(POLL_INTERVAL);
                return (is_due && launch.fault.is_some()).then_some(Stop::End);
            }
            Instruction::Check { index, size, site, .. } => {
                let [block, thread] = self.setting.indices(self.who).map(|at| at.map(u64::from));
                let (index, size) = (self.registers[index], self.registers[size]);
                launch.fault.get_or_insert(RawFault {
                    site: site.into(),
                    index,
                    size,
                    block,
                    thread,
                });
                self.has_faulted = true;
            }
            Instruction::Assigned { flag, text } => {
                if self.registers[flag] == 0 {
                    launch.findings.unassigned(self.spot(), self.setting.program.texts[text]);
                }
            }
            Instruction::Clear { array } => {
                self.locals.resize_with(self.setting.program.arrays.len(), Memory::none);
                self.locals[array] = Memory::new(self.setting, array);
            }
            Instruction::Fence(scope) => {
                let whole_device = match scope {
                    Scope::Block => false,
                    Scope::Device | Scope::System => true,
                };
                let knowledge = &mut team.members[self.who.thread()].knowledge;
                knowledge.fence(self.who, whole_device, launch.tick());
            }
            Instruction::CommitCopies => self.copies.commit(),
            Instruction::WaitCopies { pending } => {
                self.copies.wait(pending, self.who, team, launch)
            }
            Instruction::Text { text } => {
                self.printed.push(Piece::Text(self.setting.program.texts[text]))
            }
            Instruction::Show { ty, value } => {
                self.printed.push(arithmetic::piece(ty, self.registers[value]))
            }
            Instruction::Characters { value } => {
                self.printed.push(Piece::Characters(self.registers[value]))
            }
            Instruction::Print => print(&std::mem::take(&mut self.printed)),
            Instruction::Sync(point) => return Some(Stop::Sync(point)),
        }
        None
    }

    #[inline(always)]
    fn set(&mut self, to: usize, bits: u64) {
        self.registers[to] = bits;
        if self.strays.any {
            self.strays.set(to, None);
        }
    }

    fn input(&self, input: Input) -> u64 {
        let Setting { words, geometry, .. } = self.setting;
        u64::from(match input {
            Input::Word(word) => return words[word],
            Input::BlockIdx(axis) => unravel(self.who.block(), geometry.grid)[axis as usize],
            Input::ThreadIdx(axis) => {
                unravel(self.who.thread() as u64, geometry.block)[axis as usize]
            }
            Input::BlockDim(axis) => geometry.block[axis as usize],
            Input::GridDim(axis) => geometry.grid[axis as usize],
            Input::Lane => self.who.lane(),
            Input::SharedBytes => geometry.shared_bytes,
        })
    }

    /// The first thread to wake from a synchronisation point checks it for all, while the others still wait.
    async fn synchronise(
        &mut self,
        point: SyncPoint,
        seat: &Seat,
        team: &RefCell<Team>,
        launch: &RefCell<Launch<'_>>,
    ) {
        let spot = self.spot();
        let arrive = || team.borrow_mut().members[spot.who.thread()].state = State::At(spot.step);
        match point {
            SyncPoint::ActiveMask { to } => {
                self.set(to, seat.active_mask(spot.step as u32).await.into());
            }
            SyncPoint::Grid => {
                arrive();
                seat.grid_barrier().await;
            }
            SyncPoint::Block { count } => {
                arrive();
                let votes = seat.barrier(count.is_some_and(|[_, vote]| self.registers[vote] != 0));
                let votes = votes.await;
                team.borrow_mut().pass_barrier(spot, &mut launch.borrow_mut());
                count.inspect(|&[to, _]| self.set(to, votes.into()));
            }
            SyncPoint::Warp { mask, exchange } => {
                arrive();
                if let Exchange::Shuffle { value, .. } = exchange {
                    team.borrow_mut().members[spot.who.thread()].offer = self.strays.get(value);
                }
                let mask = self.registers[mask] as u32;
                let present = seat.ballot(mask, true).await;
                team.borrow_mut().pass_in_warp(spot, mask, present, &mut launch.borrow_mut());
                self.exchange(exchange, present, seat, team).await;
            }
            SyncPoint::Matrix { op, to, args } => {
                arrive();
                let present = seat.ballot(u32::MAX, true).await;
                team.borrow_mut().pass_in_warp(spot, u32::MAX, present, &mut launch.borrow_mut());
                let args = args.map(|register| self.registers[register as usize] as u32);
                let results = matrix(op, args, spot.who.lane(), seat).await;
                (to..).zip(results).for_each(|(to, bits)| self.set(to, bits.into()));
            }
        }
    }

    async fn exchange(
        &mut self,
        exchange: Exchange,
        lanes: u32,
        seat: &Seat,
        team: &RefCell<Team>,
    ) {
        let register = |number: usize| self.registers[number];
        match exchange {
            Exchange::Nothing => {}
            Exchange::Shuffle { mode, to, value, lane } => {
                let source = source_lane(mode, self.who.lane(), register(lane) as u32 % WARP_SIZE);
                let stray = team.borrow().stray_from(source, lanes, self.spot());
                self.registers[to] =
                    seat.shuffle(lanes, register(value) as u32, source).await.into();
                self.strays.set(to, stray);
            }
            Exchange::Ballot { to, vote } => {
                self.set(to, seat.ballot(lanes, register(vote) != 0).await.into());
            }
            Exchange::Match { to, value } => {
                self.set(to, seat.matching(lanes, register(value)).await.into());
            }
        }
    }
}

async fn matrix(op: MatrixOp, args: [u32; 16], lane: u32, seat: &Seat) -> Vec<u32> {
    let (a, b, c) =
        (from_fn(|at| args[at]), from_fn(|at| args[4 + at]), from_fn(|at| args[6 + at]));
    match op {
        MatrixOp::Distribute { transposed } => {
            seat.distribute(lane, transposed, from_fn(|at| args[at] as u16)).await.into()
        }
        MatrixOp::DistributeBytes => {
            seat.distribute_bytes(lane, args.map(|it| it as i8)).await.into()
        }
        MatrixOp::HalfProduct(half) => seat
            .half_product(half, lane, a, b, c.map(f32::from_bits))
            .await
            .map(f32::to_bits)
            .into(),
        MatrixOp::ByteProduct => seat
            .byte_product(lane, a, b, c.map(u32::cast_signed))
            .await
            .map(i32::cast_unsigned)
            .into(),
    }
}

impl Setting<'_> {
    /// The thread's `blockIdx` and `threadIdx`.
    pub fn indices(&self, who: Who) -> [[u32; 3]; 2] {
        [
            unravel(who.block(), self.geometry.grid),
            unravel(who.thread() as u64, self.geometry.block),
        ]
    }
}
