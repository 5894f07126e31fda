//! Puts Byline's facts to Cedar, and reads its answer.

use std::collections::{HashMap, HashSet};
use std::error::Error;
use std::sync::OnceLock;

use byline_core::authority::Reach;
use byline_core::connector;
use byline_types::api::{Reason, Role};
use byline_types::id::PrincipalId;
use cedar_policy::{
    ActionConstraint, Authorizer, Context, Decision, Entities, Entity, EntityId, EntityTypeName,
    EntityUid, Policy, PolicyId, PolicySet, Request, RestrictedExpression as Expr, Schema,
};

use crate::action::Action;
use crate::question::{CallFacts, OutsideTool, Overlap, Question};
use crate::resource::{ArtifactFacts, Resource};
use crate::subject::{Actor, RuleRights, Subject};
use crate::verdict::{PolicyError, Verdict};

const SCHEMA: &str = include_str!("../policy/byline.cedarschema");
const POLICIES: &str = concat!(
    include_str!("../policy/roles.cedar"),
    include_str!("../policy/privacy.cedar"),
    include_str!("../policy/audience.cedar"),
    include_str!("../policy/ownership.cedar"),
    include_str!("../policy/artifacts.cedar"),
    include_str!("../policy/credentials.cedar"),
    include_str!("../policy/rules.cedar"),
    include_str!("../policy/connectors.cedar"),
    include_str!("../policy/system.cedar"),
);

type Fallible<T> = Result<T, Box<dyn Error>>;

#[derive(Clone)]
pub(crate) struct Policies {
    pub schema: Schema,
    set: PolicySet,
    /// For each action, the policies that can apply to it. Cedar would try every one of `set`.
    slices: Vec<OnceLock<PolicySet>>,
    actions: Entities,
    types: HashMap<&'static str, EntityTypeName>,
}

impl Policies {
    pub(crate) fn built_in() -> Result<Self, PolicyError> {
        Self::load().map_err(|error| PolicyError(error.to_string()))
    }

    fn load() -> Fallible<Self> {
        let (schema, _) = Schema::from_cedarschema_str(SCHEMA)?;
        let mut set = PolicySet::new();
        for policy in POLICIES.parse::<PolicySet>()?.policies() {
            let id = annotation(policy, "id").ok_or("a policy has no @id")?;
            set.add(policy.new_id(PolicyId::new(id)))?;
        }
        let mut types = HashMap::new();
        for name in ["Action", "Role", "Principal", "Workspace", "Thread", "Artifact"] {
            types.insert(name, name.parse()?);
        }
        Ok(Self { actions: schema.action_entities()?, schema, set, slices: no_slices(), types })
    }

    pub(crate) fn add(&mut self, policy: Policy) -> Fallible<()> {
        self.slices = no_slices();
        Ok(self.set.add(policy)?)
    }

    #[cfg(test)]
    pub(crate) fn without(&self, id: &str) -> Self {
        let mut set = self.set.clone();
        set.remove_static(PolicyId::new(id)).unwrap();
        Self { set, slices: no_slices(), ..self.clone() }
    }

    #[cfg(test)]
    pub(crate) fn forbids(&self) -> Vec<String> {
        let forbids =
            self.set.policies().filter(|one| one.effect() == cedar_policy::Effect::Forbid);
        forbids.map(|policy| policy.id().to_string()).collect()
    }

    /// Whether what this policy refuses is answered as if it were absent.
    pub(crate) fn hides(&self, reason: &Reason) -> bool {
        let policy = self.set.policy(&PolicyId::new(&reason.policy));
        policy.is_some_and(|policy| annotation(policy, "hides").is_some())
    }

    fn slice(&self, action: Action, uid: &EntityUid) -> Fallible<&PolicySet> {
        let slot = &self.slices[action as usize];
        if let Some(slice) = slot.get() {
            return Ok(slice);
        }
        let can_apply = |policy: &&Policy| match policy.action_constraint() {
            ActionConstraint::Any => true,
            ActionConstraint::Eq(named) => named == *uid,
            ActionConstraint::In(named) => {
                named.iter().any(|one| one == uid || self.actions.is_ancestor_of(one, uid))
            }
        };
        let slice = PolicySet::from_policies(self.set.policies().filter(can_apply).cloned())?;
        Ok(slot.get_or_init(|| slice))
    }

    pub(crate) fn applies(&self, action: Action, resource: &Resource) -> bool {
        let Ok(action) = self.uid("Action", action) else { return false };
        self.schema
            .resources_for_action(&action)
            .into_iter()
            .flatten()
            .any(|name| name.basename() == resource.type_name())
    }

    /// Any error in evaluating a policy is a refusal.
    pub(crate) fn decide(&self, subject: &Subject, question: Question<'_>) -> Verdict {
        self.evaluate(subject, question).unwrap_or_else(|error| Verdict {
            allowed: false,
            reasons: vec![Reason {
                policy: "evaluation_error".into(),
                text: format!("the policies could not be evaluated: {error}"),
            }],
        })
    }

    fn evaluate(&self, subject: &Subject, question: Question<'_>) -> Fallible<Verdict> {
        let action = self.uid("Action", question.action)?;
        let principal = self.actor(&subject.principal().checked_as())?;
        let resource = self.resource(question.resource)?;
        let context = self.context(subject, question)?;
        let request = Request::new(
            principal.uid(),
            action.clone(),
            resource.uid(),
            context,
            Some(&self.schema),
        )?;

        let mut entities = vec![principal, self.actor(subject.author())?, resource];
        if subject.principal().rule.is_some() {
            entities.push(self.actor(subject.principal())?);
        }
        entities.extend(self.actions.get(&action).cloned());
        let mut seen = HashSet::new();
        entities.retain(|entity| seen.insert(entity.uid()));
        let entities = Entities::from_entities(entities, None)?;

        let policies = self.slice(question.action, &action)?;
        let response = Authorizer::new().is_authorized(&request, policies, &entities);
        // Cedar skips a policy that fails, which would let a broken `forbid` allow something.
        if let Some(error) = response.diagnostics().errors().next() {
            return Err(error.to_string().into());
        }
        let mut reasons: Vec<_> =
            response.diagnostics().reason().map(|id| self.reason(id)).collect();
        reasons.sort();
        if reasons.is_empty() {
            let right = question.action.right(subject.stamp().via.kind);
            let text = match (&subject.principal().rule, right) {
                (Some(_), Some(_)) => "the rule's allowlist does not cover it".into(),
                (Some(_), None) => "no rule may do this, nor anything that acts for one".into(),
                (None, _) => format!("it needs {}", question.action.needs()),
            };
            reasons.push(Reason { policy: "default_deny".into(), text });
        }
        Ok(Verdict { allowed: response.decision() == Decision::Allow, reasons })
    }

    fn reason(&self, id: &PolicyId) -> Reason {
        let text = self.set.policy(id).and_then(|policy| annotation(policy, "reason"));
        let text = text.unwrap_or("a guardrail forbids it");
        Reason { policy: AsRef::<str>::as_ref(id).to_owned(), text: text.to_owned() }
    }

    fn uid(&self, type_name: &str, id: impl ToString) -> Fallible<EntityUid> {
        let type_name = self.types.get(type_name).ok_or("an entity type is not in the schema")?;
        Ok(EntityUid::from_type_name_and_id(type_name.clone(), EntityId::new(id.to_string())))
    }

    fn reference(&self, type_name: &str, id: impl ToString) -> Fallible<Expr> {
        self.uid(type_name, id).map(Expr::new_entity_uid)
    }

    fn principals(&self, ids: &[PrincipalId]) -> Fallible<Expr> {
        let references = ids.iter().map(|id| self.reference("Principal", id));
        Ok(Expr::new_set(references.collect::<Fallible<Vec<_>>>()?))
    }

    fn actor(&self, actor: &Actor) -> Fallible<Entity> {
        let mut attributes = vec![("name", text(&actor.name)), ("kind", text(actor.kind))];
        if let Some(keeper) = actor.keeper {
            attributes.push(("keeper", self.reference("Principal", keeper)?));
        }
        let roles = Role::ALL.iter().filter(|role| Some(**role) <= actor.role);
        let parents = roles.map(|role| self.uid("Role", role)).collect::<Fallible<_>>()?;
        entity(self.uid("Principal", actor.id)?, attributes, parents)
    }

    fn resource(&self, resource: &Resource) -> Fallible<Entity> {
        match resource {
            Resource::Workspace => Ok(Entity::with_uid(self.uid("Workspace", "this")?)),
            Resource::Member(actor) => self.actor(actor),
            Resource::Artifact(artifact) => {
                let attributes = vec![
                    ("name", text(&artifact.name)),
                    ("kind", text(&artifact.kind)),
                    ("private", Expr::new_bool(artifact.private)),
                    ("creator", self.reference("Principal", artifact.creator)?),
                    ("reviewers", self.principals(&artifact.reviewers)?),
                    ("proposalsOnly", Expr::new_bool(artifact.proposals_only)),
                ];
                let id = artifact.id.map_or("new".into(), |id| id.to_string());
                entity(self.uid("Artifact", id)?, attributes, HashSet::new())
            }
            Resource::Thread(thread) => {
                let mut attributes = vec![
                    ("title", text(&thread.title)),
                    ("private", Expr::new_bool(thread.private)),
                    ("creator", self.reference("Principal", thread.creator)?),
                    ("members", self.principals(&thread.members)?),
                    ("archived", Expr::new_bool(thread.archived)),
                ];
                attributes
                    .extend(thread.environment.iter().map(|name| ("environment", text(name))));
                let parents = thread.ancestors.iter().map(|id| self.uid("Thread", id));
                entity(
                    self.uid("Thread", thread.id)?,
                    attributes,
                    parents.collect::<Fallible<_>>()?,
                )
            }
        }
    }

    fn rule(
        &self,
        subject: &Subject,
        rights: &RuleRights,
        question: Question<'_>,
    ) -> Fallible<Expr> {
        let (RuleRights { allow, grant }, id) = (rights, subject.principal().id);
        let in_threads = matches!(question.resource, Resource::Thread(thread) if {
            let line = || thread.ancestors.iter().chain([&thread.id]);
            let set_it_off = line().any(|id| subject.authority().set_off_in.contains(id));
            let ids: Vec<_> = line().map(ToString::to_string).collect();
            thread.creator == id || allow.threads.include(&ids, set_it_off)
        });
        let right = question.action.right(subject.stamp().via.kind);
        let withheld = right.zip(grant.as_ref()).is_some_and(|(right, grant)| {
            allow.rights().contains(&right) && !grant.contains(&right)
        });
        let set = |names: &[String]| Expr::new_set(names.iter().map(text));
        let fields = [
            ("self", self.reference("Principal", id)?),
            ("direct", set(&allow.direct)),
            ("createThreads", Expr::new_bool(allow.create_threads)),
            ("turns", Expr::new_bool(allow.turns)),
            ("environments", set(&allow.environments)),
            ("destinations", set(&allow.destinations)),
            ("connectors", set(&allow.connectors)),
            ("inThreads", Expr::new_bool(in_threads)),
            ("withheld", Expr::new_bool(withheld)),
        ];
        Ok(Expr::new_record(fields.map(|(name, value)| (name.into(), value)))?)
    }

    fn context(&self, subject: &Subject, question: Question<'_>) -> Fallible<Context> {
        let authority = subject.authority();
        let confined = authority.reach != Reach::Workspace;
        let in_scope = match question.resource {
            Resource::Thread(thread) => authority.reach.covers(thread.id, &thread.ancestors),
            _ => !confined,
        };
        let grant = question.resource.grant().map_or("none", |held| held.level.as_str());
        let mut pairs = vec![
            ("author", self.reference("Principal", subject.author().id)?),
            ("via", text(subject.stamp().via.kind)),
            ("readOnly", Expr::new_bool(authority.read_only)),
            ("confined", Expr::new_bool(confined)),
            ("inScope", Expr::new_bool(in_scope)),
            ("inRun", Expr::new_bool(matches!(authority.reach, Reach::Run(_)))),
            ("mentioned", Expr::new_bool(question.mentioned)),
            ("grant", text(grant)),
            ("writePolicy", text(authority.write_policy)),
            ("widens", Expr::new_bool(question.widens)),
            ("approver", Expr::new_bool(question.approver)),
        ];
        pairs.extend(question.named.map(|name| ("named", text(name))));
        if subject.asked_in().is_some() {
            // A turn's question that comes without its overlap is refused.
            let Overlap { thread_may_read, only_thread_reads } =
                question.overlap.unwrap_or_default();
            let facts =
                [("threadMayRead", thread_may_read), ("onlyThreadReads", only_thread_reads)];
            pairs.push(("audience", flags(&facts)?));
        }
        if let Some(CallFacts { leaves, shows_secret, approved }) = question.call {
            let facts = [("leaves", leaves), ("showsSecret", shows_secret), ("approved", approved)];
            pairs.push(("call", flags(&facts)?));
        }
        if let Some(rights) = &subject.principal().rule {
            pairs.push(("rule", self.rule(subject, rights, question)?));
        }
        if let Resource::Artifact(ArtifactFacts { proposal: Some(proposal), .. }) =
            question.resource
        {
            let author = ("author".into(), self.reference("Principal", proposal.author)?);
            let asker = ("asker".into(), self.reference("Principal", proposal.asker)?);
            pairs.push(("proposal", Expr::new_record([author, asker])?));
        }
        let own = question.tool.map(|tool| (tool.as_str(), authority.has_tool(tool)));
        let outside = (question.outside_tool)
            .map(|tool| (tool.full_name, authority.has_outside_tool(tool.full_name)));
        if let Some((name, given)) = own.or(outside) {
            let given = ("given".into(), Expr::new_bool(given));
            pairs.push(("tool", Expr::new_record([("name".into(), text(name)), given])?));
        }
        if let Some(OutsideTool { full_name, policy, personal }) = question.outside_tool {
            let fields = [
                ("name".into(), text(connector::of_tool(full_name))),
                ("policy".into(), text(policy)),
                ("personal".into(), Expr::new_bool(personal)),
            ];
            pairs.push(("connector", Expr::new_record(fields)?));
        }
        if let Some((kind, by)) = question.owned {
            let by = ("by".into(), self.reference("Principal", by)?);
            pairs.push(("owned", Expr::new_record([("kind".into(), text(kind)), by])?));
        }
        if let Some(role) = question.role {
            pairs.push(("role", self.reference("Role", role)?));
        }
        Ok(Context::from_pairs(pairs.into_iter().map(|(name, value)| (name.to_owned(), value)))?)
    }
}

/// Cedar's own lookup parses the name each time, which costs more than a whole decision.
fn annotation<'p>(policy: &'p Policy, name: &str) -> Option<&'p str> {
    policy.annotations().find(|(key, _)| *key == name).map(|(_, value)| value)
}

fn no_slices() -> Vec<OnceLock<PolicySet>> {
    vec![OnceLock::new(); Action::ALL.len()]
}

fn text(value: impl ToString) -> Expr {
    Expr::new_string(value.to_string())
}

fn flags(fields: &[(&str, bool)]) -> Fallible<Expr> {
    Ok(Expr::new_record(fields.iter().map(|(name, flag)| ((*name).into(), Expr::new_bool(*flag))))?)
}

fn entity(
    uid: EntityUid,
    attributes: Vec<(&str, Expr)>,
    parents: HashSet<EntityUid>,
) -> Fallible<Entity> {
    let attributes = attributes.into_iter().map(|(name, value)| (name.to_owned(), value));
    Ok(Entity::new(uid, attributes.collect(), parents)?)
}

#[cfg(test)]
mod tests {
    use cedar_policy::{ValidationMode, Validator};

    use super::*;

    #[test]
    fn the_schema_and_the_code_name_the_same_actions() {
        let policies = Policies::built_in().unwrap();
        let groups: HashSet<_> = policies.schema.action_groups().collect();
        let declared = policies.schema.actions().filter(|uid| !groups.contains(uid));
        let declared: HashSet<_> = declared.map(|uid| uid.id().unescaped()).collect();
        assert_eq!(declared, Action::ALL.iter().map(|action| action.as_str()).collect());
    }

    #[test]
    fn the_schema_and_the_code_agree_on_what_only_reads() {
        let policies = Policies::built_in().unwrap();
        let reading = policies.uid("Action", "reading").unwrap();
        for action in Action::ALL {
            let is_reading =
                policies.actions.is_ancestor_of(&reading, &policies.uid("Action", action).unwrap());
            assert_eq!(is_reading, crate::action::READS.contains(action), "{action}");
        }
    }

    /// They are part of the binary, so this need not be checked at each start.
    #[test]
    fn the_built_in_policies_fit_the_schema() {
        let Policies { schema, set, .. } = Policies::built_in().unwrap();
        let validation = Validator::new(schema).validate(&set, ValidationMode::Strict);
        assert!(validation.validation_passed(), "{validation}");
    }

    #[test]
    fn every_policy_gives_its_reason() {
        for policy in Policies::built_in().unwrap().set.policies() {
            assert!(policy.annotation("reason").is_some(), "{}", policy.id());
        }
    }
}
