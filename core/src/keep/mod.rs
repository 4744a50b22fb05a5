//! Where a rule or proven admission noise covers a field, live's value goes back into the prediction. This comes
//! after prediction and never touches the inputs, so it holds for additions and removals alike.

mod carry;
mod derived;
mod noise;
mod to_apply;
mod unmanaged;

pub use self::carry::carry_over;
pub use self::derived::Derived;
pub use self::noise::Noise;
pub use self::to_apply::to_apply;
pub use self::unmanaged::without_hand_edits;
