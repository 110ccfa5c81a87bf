pub struct Mutator;
