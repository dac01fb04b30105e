//! Operations among the lanes of a warp.

use super::{Builtin, Call};
use crate::front::lower::builder::Builder;
use crate::front::lower::value::Val;
use crate::front::lower::{Lowerer, Result};
use crate::ir::{Op, ShuffleMode, Type, Value};

pub(super) const BUILTINS: &[Builtin] = &[
    Builtin("cuda.syncwarp", "mask?", |this, call| {
        let mask =
            if call.args[0].is_none() { Value::int(Type::U32, -1) } else { this.mask(call)? };
        this.nothing(Op::WarpBarrier, &[mask])
    }),
    Builtin("cuda.shfl_sync", "mask value src_lane", |this, call| {
        this.shuffle(ShuffleMode::Index, call)
    }),
    Builtin("cuda.shfl_up_sync", "mask value delta", |this, call| {
        this.shuffle(ShuffleMode::Up, call)
    }),
    Builtin("cuda.shfl_down_sync", "mask value delta", |this, call| {
        this.shuffle(ShuffleMode::Down, call)
    }),
    Builtin("cuda.shfl_xor_sync", "mask value lane_mask", |this, call| {
        this.shuffle(ShuffleMode::Xor, call)
    }),
    Builtin("cuda.ballot_sync .any_sync .all_sync .eq_sync", "mask predicate", Lowerer::vote),
    Builtin("cuda.match_any_sync", "mask value", |this, call| {
        let (_, peers) = this.peers(call)?;
        Ok(this.build.cast(peers, Type::I32).into())
    }),
    Builtin("cuda.match_all_sync", "mask value", |this, call| {
        let (mask, peers) = this.peers(call)?;
        let present = this.build.emit(Op::Ballot, &[mask, Value::TRUE], Type::U32);
        let all = this.build.test(Op::Eq, peers, present);
        let lanes = this.build.select(all, mask, Value::zero(Type::U32));
        Ok(Val::tuple([this.build.cast(lanes, Type::I32), all]))
    }),
    Builtin("cuda.activemask", "", |this, _| {
        Ok(this.build.emit(Op::ActiveMask, &[], Type::U32).into())
    }),
    Builtin("cuda.lanemask_lt", "", |this, _| {
        let lane = this.build.emit(Op::LaneId, &[], Type::I32);
        let lane = this.build.cast(lane, Type::U32);
        let own = this.build.binary(Op::Shl, Value::int(Type::U32, 1), lane);
        Ok(this.build.with(Op::Sub, own, 1).into())
    }),
];

impl Lowerer {
    fn mask(&mut self, call: &Call) -> Result<Value> {
        self.argument(call, 0, |this, mask| this.integer_as(mask, Type::U32))
    }

    fn shuffle(&mut self, mode: ShuffleMode, call: &Call) -> Result<Val> {
        let mask = self.mask(call)?;
        let value = self.argument(call, 1, Self::numbers)?;
        let lane = self.argument(call, 2, |this, lane| this.integer_as(lane, Type::U32))?;
        Ok(self.map_words(&value, |build, word| {
            build.emit(Op::Shuffle(mode), &[mask, word, lane], word.ty())
        }))
    }

    /// A number, or a tuple of such values: what one thread can hand to another.
    pub(super) fn numbers(&mut self, val: &Val) -> Result<Val> {
        match val {
            Val::Compound(form, items) if val.as_tuple().is_some() => {
                let items = items.iter().map(|item| self.numbers(item));
                Ok(Val::Compound(form.clone(), items.collect::<Result<_>>()?))
            }
            _ => self.number(val).map(Val::from),
        }
    }

    /// `numbers` with each 32 of its bits replaced. For gradients, a float is replaced whole.
    pub(super) fn map_words(
        &mut self,
        numbers: &Val,
        mut replace: impl FnMut(&mut Builder, Value) -> Value,
    ) -> Val {
        let (keeps_floats, build) = (self.is_for_gradients(), &mut self.build);
        numbers.map_leaves(&mut |part| {
            let ty = part.ty();
            if keeps_floats && ty.is_float() {
                return replace(build, part);
            }
            let bits = build.reinterpret(part, if ty.bytes() == 8 { Type::U64 } else { Type::U32 });
            let mut whole = Value::zero(bits.ty());
            for shift in (0..bits.ty().bits().into()).step_by(32) {
                let shifted = build.with(Op::Shr, bits, shift);
                let word = build.cast(shifted, Type::U32);
                let word = replace(build, word);
                let widened = build.cast(word, bits.ty());
                let placed = build.with(Op::Shl, widened, shift);
                whole = build.binary(Op::Or, whole, placed);
            }
            match ty {
                Type::Bool => build.test(Op::Ne, whole, Value::zero(Type::U32)),
                _ => build.reinterpret(whole, ty),
            }
        })
    }

    fn vote(&mut self, call: &Call) -> Result<Val> {
        let mask = self.mask(call)?;
        let vote = self.argument(call, 1, Self::truth)?;
        let build = &mut self.build;
        let against = build.unary(Op::Not, vote);
        let mut nobody = |vote| {
            let lanes = build.emit(Op::Ballot, &[mask, vote], Type::U32);
            build.test(Op::Eq, lanes, Value::zero(Type::U32))
        };
        Ok(match call.name {
            "all_sync" => nobody(against),
            "any_sync" => {
                let none = nobody(vote);
                build.unary(Op::Not, none)
            }
            "eq_sync" => {
                let (none, all) = (nobody(vote), nobody(against));
                build.binary(Op::Or, none, all)
            }
            _ => {
                let lanes = build.emit(Op::Ballot, &[mask, vote], Type::U32);
                build.cast(lanes, Type::I32)
            }
        }
        .into())
    }

    /// The mask, and the lanes whose value has the same bits.
    fn peers(&mut self, call: &Call) -> Result<(Value, Value)> {
        let mask = self.mask(call)?;
        let value = self.argument(call, 1, |this, val| this.real(val))?.value;
        let bits = self
            .build
            .reinterpret(value, if value.ty().bytes() == 8 { Type::U64 } else { Type::U32 });
        Ok((mask, self.build.emit(Op::Match, &[mask, bits], Type::U32)))
    }
}
