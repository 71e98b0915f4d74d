//! Resolves the names of values and blocks. Either may be used before the text defines it.

use isobit_ir::{Diagnostic, Location};
use rustc_hash::FxHashMap;

use super::dominance::not_dominated;
use super::{Block, Definition, Kind, Parser, Region, Result, Ssa, Ty, Use};

/// The name of a value that is about to be defined.
#[derive(Clone, Copy)]
pub struct Argument<'t> {
    pub name: &'t str,
    pub location: Location,
}

#[derive(Default)]
pub(super) struct Names<'t> {
    pub values: Vec<Definition>,
    /// A name stands for several results if it is written `%name:3`.
    visible: FxHashMap<&'t str, Vec<Ssa>>,
    /// Values that were used and are not yet defined. Until then, their location is that of the first use.
    awaited: FxHashMap<(&'t str, usize), Ssa>,
    /// Where each name was last defined in a region that has ended.
    expired: FxHashMap<&'t str, Location>,
    scopes: Vec<Scope<'t>>,
}

#[derive(Default)]
struct Scope<'t> {
    defined: Vec<Argument<'t>>,
    labels: FxHashMap<&'t str, usize>,
    /// Each block once it has been read, and where it was first named.
    blocks: Vec<(Option<Block>, Location)>,
}

impl<'t> Parser<'t> {
    /// `%name` or `%name#1`.
    pub fn operand(&mut self) -> Result<Use> {
        let Argument { name, location } = self.argument()?;
        let number = self.token.text.strip_prefix('#').and_then(|digits| digits.parse().ok());
        let position = number.inspect(|_| self.seek(self.token.location.end)).unwrap_or(0);
        let location = self.since(location);
        let names = &mut self.names;
        let value = match names.visible.get(name) {
            Some(values) => *values
                .get(position)
                .ok_or_else(|| Diagnostic::error(format!("`{name}` has no result {position}")).at(location))?,
            None => *names.awaited.entry((name, position)).or_insert_with(|| {
                names.values.push(Definition::new(Ty::Unknown, location));
                Ssa(names.values.len() - 1)
            }),
        };
        Ok(Use { value, location })
    }

    pub fn argument(&mut self) -> Result<Argument<'t>> {
        let token = self.take(Kind::Value, "a value such as `%0`")?;
        Ok(Argument { name: token.text, location: token.location })
    }

    /// Checks the type that an op gives for an operand against the value's own.
    pub fn state_type(&mut self, operand: Use, stated: &Ty) -> Result<()> {
        let Definition { ty, location, .. } = &mut self.names.values[operand.value.0];
        if *ty == Ty::Unknown {
            *ty = stated.clone();
        } else if ty != stated {
            return Err(type_conflict((stated, operand.location), (ty, *location)));
        }
        Ok(())
    }

    /// `^name`, as a position in the open region.
    pub fn successor(&mut self) -> Result<usize> {
        let label = self.take(Kind::Block, "a block such as `^bb1`")?;
        let scope = self.names.scope();
        Ok(*scope.labels.entry(label.text).or_insert_with(|| {
            scope.blocks.push((None, label.location));
            scope.blocks.len() - 1
        }))
    }
}

impl<'t> Names<'t> {
    pub fn define(&mut self, argument: Argument<'t>, types: &[Ty]) -> Result<Vec<Ssa>> {
        let Argument { name, location } = argument;
        if let Some(earlier) = self.visible.get(name).and_then(|values| values.first()) {
            let error = Diagnostic::error(format!("`{name}` is defined twice")).at(location);
            return Err(error.label(self.values[earlier.0].location, "first defined here"));
        }
        let mut values = Vec::new();
        for (position, ty) in types.iter().enumerate() {
            let value = self.awaited.remove(&(name, position)).unwrap_or_else(|| self.unnamed(ty.clone(), location));
            let first_use = std::mem::replace(&mut self.values[value.0], Definition::new(ty.clone(), location));
            self.values[value.0].users = first_use.users;
            if first_use.ty != *ty && ![ty, &first_use.ty].contains(&&Ty::Unknown) {
                return Err(type_conflict((&first_use.ty, first_use.location), (ty, location)));
            }
            values.push(value);
        }
        self.visible.insert(name, values.clone());
        self.scope().defined.push(argument);
        Ok(values)
    }

    pub fn unnamed(&mut self, ty: Ty, location: Location) -> Ssa {
        self.values.push(Definition::new(ty, location));
        Ssa(self.values.len() - 1)
    }

    pub fn open_region(&mut self) {
        self.scopes.push(Scope::default());
    }

    /// The position of an entry block that has no label.
    pub fn unlabelled_block(&mut self) -> usize {
        self.scope().blocks.push((None, Location::default()));
        0
    }

    pub fn define_block(&mut self, position: usize, block: Block, label: Location) -> Result<()> {
        match self.scope().blocks[position].0.replace(block) {
            Some(_) => Err(Diagnostic::error("the block is defined twice").at(label)),
            None => Ok(()),
        }
    }

    pub fn close_region(&mut self) -> Result<Region> {
        let scope = self.scopes.pop().expect("a region is open");
        for Argument { name, location } in scope.defined {
            self.visible.remove(name);
            self.expired.insert(name, location);
        }
        let defined = |(block, named): (Option<Block>, _)| {
            block.ok_or_else(|| Diagnostic::error("the block is not defined").at(named))
        };
        Ok(Region { blocks: scope.blocks.into_iter().map(defined).collect::<Result<_>>()? })
    }

    /// At the end of a function: every value that it used has to be defined by now.
    pub fn check_complete(&mut self) -> Result<()> {
        let expired = std::mem::take(&mut self.expired);
        let Some((&(name, _), value)) = self.awaited.iter().min_by_key(|&(_, value)| value) else { return Ok(()) };
        let used = self.values[value.0].location;
        Err(match expired.get(name) {
            Some(&defined) if defined.start < used.start => not_dominated(used, defined),
            _ => Diagnostic::error(format!("`{name}` is not defined")).at(used),
        })
    }

    fn scope(&mut self) -> &mut Scope<'t> {
        self.scopes.last_mut().expect("the file itself is a region")
    }
}

impl Definition {
    fn new(ty: Ty, location: Location) -> Definition {
        Definition { ty, location, users: Vec::new() }
    }
}

fn type_conflict((stated, used): (&Ty, Location), (actual, defined): (&Ty, Location)) -> Diagnostic {
    Diagnostic::error(format!("the value has type `{actual}`, but is used as `{stated}`"))
        .at(used)
        .label(defined, "defined here")
}
