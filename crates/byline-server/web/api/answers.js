// Finds the type of an answer from the path that a page asks for.

/** @import { Answers } from "byline-api" */

/**
 * The type that a route has once it is filled in: `/runs/${string}` for "/runs/{id}".
 * @template Route
 * @typedef {Route extends `${infer Start}{${string}}${infer Rest}`
 *   ? `${Start}${string}${Filled<Rest>}`
 *   : Route} Filled
 */

/**
 * The route that a call is for. Each must fit the other, since `${string}` also fits slashes.
 * @template Call
 * @typedef {{[Route in keyof Answers]: [Call, Filled<Route>] extends [Filled<Route>, Call]
 *   ? Route
 *   : never}[keyof Answers]} RouteOf
 */

/**
 * It is `unknown` for a path that the API lacks, or that is typed only as a string.
 * @template {string} Method
 * @template {string} Path
 * @typedef {Path extends unknown
 *   ? RouteOf<`${Method} ${Path}`> extends never
 *     ? unknown
 *     : Answers[RouteOf<`${Method} ${Path}`>]
 *   : never} Answer
 */

/**
 * What the API's lists have in common.
 * @template T
 * @typedef {{items: T[], next?: string | null}} Page
 */

/**
 * @template {string} Path
 * @typedef {Answer<"GET", Path> extends Page<infer T> ? T : unknown} Item
 */

export {};
