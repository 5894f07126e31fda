use crate::string_enum;

string_enum! {
    /// How a bot may change artifacts, from the strictest to the widest.
    #[derive(Default)]
    pub enum WritePolicy {
        None = "none",
        #[default]
        Propose = "propose",
        Direct = "direct",
    }
}
