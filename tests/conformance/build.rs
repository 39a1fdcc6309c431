//! Declares a Rust type for the schema of each case in the files that `BESPEAK_CASES` lists, as a
//! user would write it. The cases are not in this repository, so neither can their types be.

use std::error::Error;
use std::path::Path;
use std::{env, fs};

use serde_json::{Map, Value};

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-env-changed=BESPEAK_CASES");
    let mut questions = Vec::new();
    for file in env::var_os("BESPEAK_CASES")
        .iter()
        .flat_map(env::split_paths)
    {
        println!("cargo::rerun-if-changed={}", file.display());
        for line in fs::read_to_string(file)?.lines() {
            let case: Value = serde_json::from_str(line)?;
            let question = (case["op"].clone(), case["schema"].clone());
            if !questions.contains(&question) {
                questions.push(question);
            }
        }
    }

    let mut source = Source::default();
    let mut rows = String::new();
    for (op, schema) in &questions {
        let answerer = match op.as_str() {
            Some("read") => source.type_of(schema).map(|name| format!("read::<{name}>")),
            Some("arguments") => source.tool_with(schema),
            _ => None,
        };
        if let Some(answerer) = answerer {
            rows += &format!("({op}, {:?}, {answerer}),\n", schema.to_string());
        }
    }
    let code = format!("{}const DECLARED: &[Declared] = &[{rows}];", source.items);
    fs::write(Path::new(&env::var("OUT_DIR")?).join("declared.rs"), code)?;
    Ok(())
}

#[derive(Default)]
struct Source {
    items: String,
    count: usize,
}

impl Source {
    /// `None` if no plain declaration says what the schema says.
    fn type_of(&mut self, schema: &Value) -> Option<String> {
        if let Some(options) = schema["anyOf"].as_array() {
            return self.union_of(options);
        }
        if let Some(values) = schema["enum"].as_array() {
            return self.enum_of(values);
        }
        let name = match (schema["type"].as_str()?, schema["format"].as_str()) {
            ("null", _) => "()",
            ("boolean", _) => "bool",
            ("integer", None) => "i64",
            ("integer", Some(format)) => {
                return Some(format.replace("uint", "u").replace("int", "i"));
            }
            ("number", Some("float")) => "f32",
            ("number", _) => "f64",
            ("string", None) => "String",
            ("string", Some("date")) => "chrono::NaiveDate",
            ("string", Some("partial-time")) => "chrono::NaiveTime",
            ("string", Some("partial-date-time")) => "chrono::NaiveDateTime",
            ("string", Some("date-time")) => "chrono::DateTime<chrono::FixedOffset>",
            ("array", _) => return self.list_of(schema),
            ("object", _) => return self.object_of(schema),
            _ => return None,
        };
        Some(name.into())
    }

    fn union_of(&mut self, options: &[Value]) -> Option<String> {
        if let [some, none] = options
            && none["type"] == "null"
        {
            return Some(format!("Option<{}>", self.type_of(some)?));
        }
        let mut variants = String::new();
        for (index, option) in options.iter().enumerate() {
            variants += &format!("V{index}({}),", self.type_of(option)?);
        }
        Some(self.declare("#[serde(untagged)] enum", &format!("{{ {variants} }}")))
    }

    fn enum_of(&mut self, values: &[Value]) -> Option<String> {
        let mut variants = String::new();
        for (index, value) in values.iter().enumerate() {
            variants += &format!("#[serde(rename = {:?})] V{index},", value.as_str()?);
        }
        let order = "#[derive(PartialEq, Eq, PartialOrd, Ord)] enum";
        Some(self.declare(order, &format!("{{ {variants} }}")))
    }

    fn list_of(&mut self, schema: &Value) -> Option<String> {
        let item = match &schema["items"] {
            Value::Null => "Value".into(),
            items => self.type_of(items)?,
        };
        if schema["uniqueItems"] != true {
            return Some(format!("Vec<{item}>"));
        }
        // A case expects a set's items in the order of the reply, which std's sets do not keep.
        let as_set = format!("#[describe(as = BTreeSet<{item}>)]");
        let field = format!("(#[serde(deserialize_with = \"distinct\")] {as_set} Vec<{item}>);");
        Some(self.declare("struct", &field))
    }

    fn object_of(&mut self, schema: &Value) -> Option<String> {
        if schema["properties"].is_null() {
            let value = self.type_of(&schema["additionalProperties"])?;
            return Some(format!("BTreeMap<String, {value}>"));
        }
        let mut fields = String::new();
        for (index, (key, kind)) in self.properties_of(schema)?.iter().enumerate() {
            fields += &format!("#[serde(rename = {key:?})] field{index}: {kind},");
        }
        Some(self.declare("struct", &format!("{{ {fields} }}")))
    }

    /// The key and the type of each property.
    fn properties_of(&mut self, schema: &Value) -> Option<Vec<(String, String)>> {
        let properties: &Map<_, _> = schema["properties"].as_object()?;
        let required = schema["required"].as_array()?;
        let mut typed = Vec::new();
        for (key, property) in properties {
            let mut kind = self.type_of(property)?;
            if !required.iter().any(|name| name == key) && !kind.starts_with("Option<") {
                kind = format!("Option<{kind}>");
            }
            typed.push((key.clone(), kind));
        }
        Some(typed)
    }

    /// Declares a tool that returns its arguments, and gives a function that calls it.
    fn tool_with(&mut self, schema: &Value) -> Option<String> {
        let (mut parameters, mut entries) = (String::new(), String::new());
        for (key, kind) in self.properties_of(schema)? {
            parameters += &format!("r#{key}: {kind},");
            entries += &format!("{key:?}: r#{key},");
        }
        let name = self.declare("struct", ";");
        self.items += &format!(
            "#[bespeak::tools] impl {name} {{
                #[tool] fn echo(&self, {parameters}) -> Value {{ serde_json::json!({{ {entries} }}) }}
            }}\n"
        );
        Some(format!("|input| service::echo(&{name}, input)"))
    }

    fn declare(&mut self, head: &str, body: &str) -> String {
        self.count += 1;
        let name = format!("Type{}", self.count);
        self.items +=
            &format!("#[derive(Deserialize, Serialize, Describe)] {head} {name} {body}\n");
        name
    }
}
