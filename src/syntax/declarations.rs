//! Which nodes of each grammar define a name. The grammars' own tag queries leave too many out.

use tree_sitter::Node;

use super::definition::SymbolKind::{self, Extension, Function, Macro, Module, Prototype, Type, Variable};
use super::language::Language;
use super::tree::{kind_above, walk};

pub struct DeclaredName<'t> {
    pub name: Node<'t>,
    pub kind: SymbolKind,
    /// What it belongs to without being written inside it, as a method does to its receiver.
    pub owner: Option<Node<'t>>,
}

pub struct DeclarationSite<'t, 'a> {
    pub node: Node<'t>,
    pub ancestors: &'a [Node<'t>],
    pub is_in_function: bool,
    pub text: &'a str,
}

impl<'t> DeclarationSite<'t, '_> {
    pub fn declared(&self, language: Language) -> Vec<DeclaredName<'t>> {
        match language.family() {
            Language::Python => self.python(),
            Language::Rust => self.rust(),
            Language::Go => self.go(),
            Language::Java => self.java(),
            _ => self.javascript(),
        }
    }

    fn named(&self, field: &str, kind: SymbolKind) -> Vec<DeclaredName<'t>> {
        let mut cursor = self.node.walk();
        let names = self.node.children_by_field_name(field, &mut cursor).filter(Node::is_named);
        names.map(|name| DeclaredName { name, kind, owner: None }).collect()
    }

    fn field_kind(&self, field: &str) -> &'static str {
        self.node.child_by_field_name(field).map_or("", |child| child.kind())
    }

    fn field_text(&self, field: &str) -> &str {
        self.node.child_by_field_name(field).and_then(|child| self.text.get(child.byte_range())).unwrap_or_default()
    }

    fn python(&self) -> Vec<DeclaredName<'t>> {
        match self.node.kind() {
            "function_definition" => {
                let decorated = self.ancestors.last().filter(|parent| parent.kind() == "decorated_definition");
                let decorators = decorated.and_then(|it| self.text.get(it.start_byte()..self.node.start_byte()));
                let is_overload = |line: &str| matches!(line.trim(), "@overload" | "@typing.overload" | "@t.overload");
                self.named(
                    "name",
                    if decorators.unwrap_or_default().lines().any(is_overload) { Prototype } else { Function },
                )
            }
            "class_definition" => self.named("name", Type),
            "type_alias_statement" if !self.is_in_function => self.first_in("left", "identifier", Type),
            "assignment" if !self.is_in_function && self.field_kind("left") == "identifier" => {
                self.named("left", Variable)
            }
            _ => Vec::new(),
        }
    }

    fn rust(&self) -> Vec<DeclaredName<'t>> {
        match self.node.kind() {
            "function_item" | "function_signature_item" => self.named("name", Function),
            "struct_item" | "enum_item" | "union_item" | "trait_item" | "type_item" | "associated_type" => {
                self.named("name", Type)
            }
            "const_item" | "static_item" => self.named("name", Variable),
            "macro_definition" => self.named("name", Macro),
            "mod_item" => self.named("name", if self.field_kind("body").is_empty() { Prototype } else { Module }),
            "impl_item" => match self.first_in("type", "type_identifier", Extension) {
                none if none.is_empty() => self.named("type", Extension),
                found => found,
            },
            _ => Vec::new(),
        }
    }

    fn go(&self) -> Vec<DeclaredName<'t>> {
        match self.node.kind() {
            "function_declaration" | "method_elem" => self.named("name", Function),
            "method_declaration" => {
                let owner = self.first_in("receiver", "type_identifier", Type).pop().map(|receiver| receiver.name);
                self.named("name", Function).into_iter().map(|method| DeclaredName { owner, ..method }).collect()
            }
            "type_spec" | "type_alias" => self.named("name", Type),
            "const_spec" | "var_spec" if !self.is_in_function => self.named("name", Variable),
            _ => Vec::new(),
        }
    }

    fn java(&self) -> Vec<DeclaredName<'t>> {
        match self.node.kind() {
            "method_declaration"
            | "constructor_declaration"
            | "compact_constructor_declaration"
            | "annotation_type_element_declaration" => self.named("name", Function),
            "class_declaration"
            | "interface_declaration"
            | "enum_declaration"
            | "record_declaration"
            | "annotation_type_declaration" => self.named("name", Type),
            "enum_constant" => self.named("name", Variable),
            "variable_declarator"
                if matches!(kind_above(self.ancestors, 1), "field_declaration" | "constant_declaration") =>
            {
                self.named("name", Variable)
            }
            _ => Vec::new(),
        }
    }

    fn javascript(&self) -> Vec<DeclaredName<'t>> {
        let parent = kind_above(self.ancestors, 1);
        match self.node.kind() {
            "function_declaration" | "generator_function_declaration" | "method_definition" => {
                self.named("name", Function)
            }
            "abstract_method_signature" => self.named("name", Function),
            "method_signature" if parent != "class_body" => self.named("name", Function),
            "function_signature" | "method_signature" => self.named("name", Prototype),
            "class_declaration"
            | "abstract_class_declaration"
            | "interface_declaration"
            | "type_alias_declaration"
            | "enum_declaration" => self.named("name", Type),
            "internal_module" | "module" => self.named("name", Module),
            "variable_declarator" if self.field_kind("name") == "identifier" => {
                let is_outer =
                    matches!(kind_above(self.ancestors, 2), "program" | "export_statement" | "ambient_declaration")
                        || matches!(kind_above(self.ancestors, 3), "internal_module" | "module");
                let is_variable = is_outer && !self.field_text("value").starts_with("require(");
                let kind = self.value_kind("value").or(is_variable.then_some(Variable));
                kind.map(|kind| self.named("name", kind)).unwrap_or_default()
            }
            "field_definition" => self.named("property", self.value_kind("value").unwrap_or(Variable)),
            "public_field_definition" => self.named("name", self.value_kind("value").unwrap_or(Variable)),
            "pair" => self.value_kind("value").map(|kind| self.named("key", kind)).unwrap_or_default(),
            "assignment_expression" => Vec::from_iter(self.assigned_function()),
            "function_expression" | "generator_function" | "class" | "arrow_function" => {
                let kind = if self.node.kind() == "class" { Type } else { Function };
                let holder = match (parent, self.ancestors.last()) {
                    ("export_statement", Some(export)) => {
                        let name = export.children(&mut export.walk()).find(|word| word.kind() == "default");
                        return Vec::from_iter(name.map(|name| DeclaredName { name, kind, owner: None }));
                    }
                    ("variable_declarator", Some(holder)) => holder.child_by_field_name("name"),
                    ("pair", Some(holder)) => holder.child_by_field_name("key"),
                    ("assignment_expression", Some(holder)) => holder.child_by_field_name("left"),
                    _ => None,
                };
                // In `a.f = function f() {}` the one name is defined once.
                let holder = holder.and_then(|holder| self.text.get(holder.byte_range()));
                let is_repeat = holder.is_some_and(|it| it.rsplit('.').next() == Some(self.field_text("name")));
                if is_repeat { Vec::new() } else { self.named("name", kind) }
            }
            _ => Vec::new(),
        }
    }

    fn value_kind(&self, field: &str) -> Option<SymbolKind> {
        match self.field_kind(field) {
            "arrow_function" | "function_expression" | "generator_function" => Some(Function),
            "class" => Some(Type),
            _ => None,
        }
    }

    /// `f = function`, `exports.f = function` or `Owner.prototype.f = function`.
    fn assigned_function(&self) -> Option<DeclaredName<'t>> {
        let target = self.field_text("left");
        let is_export = target.starts_with("exports.") || target.starts_with("module.exports.");
        let is_variable = is_export && matches!(self.field_kind("right"), "object" | "array" | "string" | "number");
        let kind = self.value_kind("right").or(is_variable.then_some(Variable))?;
        let left = self.node.child_by_field_name("left")?;
        if left.kind() == "identifier" {
            return Some(DeclaredName { name: left, kind, owner: None });
        }
        let text = |node: Node| self.text.get(node.byte_range()).unwrap_or_default();
        let mut object = left.child_by_field_name("object")?;
        if text(object).ends_with(".prototype") {
            object = object.child_by_field_name("object")?;
        }
        let is_owner = object.kind() == "identifier" && !matches!(text(object), "exports" | "module");
        let key = || left.child_by_field_name("index").filter(|index| index.kind() == "string");
        Some(DeclaredName {
            name: left.child_by_field_name("property").or_else(key)?,
            kind,
            owner: is_owner.then_some(object),
        })
    }

    /// The first node of a kind within a field, as the name in `&mut Name<T>` is.
    fn first_in(&self, field: &str, node_kind: &str, kind: SymbolKind) -> Vec<DeclaredName<'t>> {
        let mut found = Vec::new();
        if let Some(root) = self.node.child_by_field_name(field) {
            walk(root, |name, _| {
                if found.is_empty() && name.kind() == node_kind {
                    found.push(DeclaredName { name, kind, owner: None });
                }
                found.is_empty()
            });
        }
        found
    }
}
