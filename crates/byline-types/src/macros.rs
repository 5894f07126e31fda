/// Declares an enum whose variants have one spelling, shared by JSON, SQL, Cedar and the CLI.
///
/// An `open` enum also has `Unknown`, which is what a client reads for a variant that a newer
/// server added. The server never parses or stores it.
#[macro_export]
macro_rules! string_enum {
    ($(#[$meta:meta])* pub enum $name:ident {
        $($(#[$variant_meta:meta])* $variant:ident = $word:literal,)+
    }) => {
        $crate::string_enum!(@declare $(#[$meta])* $name [$($(#[$variant_meta])* $variant = $word,)+] []);
    };
    ($(#[$meta:meta])* pub open enum $name:ident {
        $($(#[$variant_meta:meta])* $variant:ident = $word:literal,)+
    }) => {
        $crate::string_enum!(@declare $(#[$meta])* $name [$($(#[$variant_meta])* $variant = $word,)+] [Unknown]);
    };
    (@declare $(#[$meta:meta])* $name:ident
        [$($(#[$variant_meta:meta])* $variant:ident = $word:literal,)+] [$($unknown:ident)?]
    ) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[derive(serde::Serialize, serde::Deserialize, schemars::JsonSchema)]
        $(#[$meta])*
        pub enum $name {
            $($(#[$variant_meta])* #[serde(rename = $word)] $variant,)+
            $(#[serde(other, rename = "unknown")] #[schemars(skip)] $unknown,)?
        }

        impl $name {
            pub const ALL: &[Self] = &[$(Self::$variant),+];

            pub const fn as_str(self) -> &'static str {
                match self {
                    $(Self::$variant => $word,)+
                    $(Self::$unknown => "unknown",)?
                }
            }
        }

        impl std::fmt::Display for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.pad(self.as_str())
            }
        }

        impl std::str::FromStr for $name {
            type Err = $crate::Invalid;

            fn from_str(text: &str) -> Result<Self, Self::Err> {
                match text {
                    $($word => Ok(Self::$variant),)+
                    _ => Err($crate::Invalid::not_one_of(text, &[$($word),+])),
                }
            }
        }
    };
}

/// Makes a type travel in JSON as the string that `Display` writes and `FromStr` reads.
#[macro_export]
macro_rules! serde_as_text {
    ($name:ident, $($schema:tt)+) => {
        impl serde::Serialize for $name {
            fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                serializer.collect_str(self)
            }
        }

        impl<'de> serde::Deserialize<'de> for $name {
            fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                String::deserialize(deserializer)?.parse().map_err(serde::de::Error::custom)
            }
        }

        impl schemars::JsonSchema for $name {
            fn inline_schema() -> bool {
                true
            }

            fn schema_name() -> std::borrow::Cow<'static, str> {
                stringify!($name).into()
            }

            fn json_schema(_: &mut schemars::SchemaGenerator) -> schemars::Schema {
                schemars::json_schema!({"type": "string", $($schema)+})
            }
        }
    };
}
