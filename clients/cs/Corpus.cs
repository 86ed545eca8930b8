using System;
using System.Collections.Generic;
using System.IO;
using System.Linq;
using System.Reflection;
using System.Text.RegularExpressions;

namespace Corpus
{
    // Runs a corpus against the client that was generated for it.
    internal static class Program
    {
        private static int Main(string[] args)
        {
            string[] lines = File.ReadAllLines(args[0]);
            var failed = new HashSet<string>();
            ISubject? subject = null;
            string name = "";
            object[] version = Array.Empty<object>(); // the argument, if the client takes one
            for (int i = 0; i <= lines.Length; i++)
            {
                var tokens = new Tokens(i < lines.Length ? lines[i] : "end");
                try
                {
                    string verb = tokens.Next();
                    if (verb == "version")
                    {
                        version = new object[] { tokens.Number<int>() };
                    }
                    else if (verb is "type" or "world" or "end")
                    {
                        var last = subject;
                        subject = verb == "end" ? null : Begin(verb, name = tokens.Next(), tokens, version);
                        last?.Finish();
                    }
                    else
                    {
                        subject!.Run(verb, tokens);
                    }
                }
                catch (Exception error)
                {
                    Console.Write(failed.Add(name) ? $"{name}, line {i + 1}: {error.ToString().Substring(0, Math.Min(900, error.ToString().Length))}\n" : "");
                }
            }
            Console.WriteLine($"{lines.Length} cases; {failed.Count} types failed");
            return failed.Count > 0 ? 1 : 0;
        }

        private static ISubject Begin(string verb, string name, Tokens tokens, object[] version)
        {
            object receiver = verb == "type"
                ? typeof(PkCodecs).GetMethod($"New{name}Snapshots")!.Invoke(null, version)!
                : typeof(PkCodecs).GetMethod($"New{name}World")!.Invoke(null, new object[] { tokens.Number<int>() }.Concat(version).ToArray())!;
            var subject = (verb == "type" ? typeof(Messages<>) : typeof(World<,>)).MakeGenericType(receiver.GetType().GenericTypeArguments);
            return (ISubject)Activator.CreateInstance(subject, receiver)!;
        }
    }

    internal interface ISubject
    {
        void Run(string verb, Tokens tokens);

        void Finish();
    }

    internal sealed class Messages<T> : ISubject
    {
        private readonly PkSnapshots<T> receiver;
        private readonly PkCodec<T> codec;
        private readonly List<ArraySegment<byte>> valid = new List<ArraySegment<byte>>();
        private readonly ICopies<T>? copies;
        private PkSpares? spares;
        private T used; // which every message is decoded into, whatever the last one left

        public Messages(PkSnapshots<T> receiver)
        {
            this.receiver = receiver;
            codec = (PkCodec<T>)receiver.GetType().GetField("codec", BindingFlags.NonPublic | BindingFlags.Instance)!.GetValue(receiver)!;
            used = codec.Make();
            if (typeof(T).BaseType?.Name == "PkMessage`1")
            {
                copies = (ICopies<T>)Activator.CreateInstance(typeof(Copies<>).MakeGenericType(typeof(T)))!;
            }
        }

        public void Run(string verb, Tokens tokens)
        {
            if (verb == "encode")
            {
                Encode((T)tokens.Value(typeof(T))!, tokens);
            }
            else if (verb == "decode")
            {
                var data = tokens.Bytes();
                bool isValid = !tokens.IsNext("refused");
                Expect(tokens, () => used = codec.Decode(data, used, ref spares));
                if (isValid)
                {
                    copies?.Keep(used);
                }
            }
            else
            {
                var (seq, back, data) = (tokens.Number<uint>(), tokens.Number<byte>(), tokens.Bytes());
                try
                {
                    Expect(tokens, () => receiver.Receive(seq, back, data) ? receiver.State : throw new InvalidOperationException("it was late"));
                }
                catch (PkException error) when (verb == "forged" && error.Detail.EndsWith("its base left out", StringComparison.Ordinal))
                {
                    return;
                }
            }
            Check.That(tokens.IsDone, "tokens are left");
        }

        // Values of every shape take turns, and still there is no garbage. Only new text makes some.
        public void Finish()
        {
            var writer = new PkWriter();
            writer.In(codec.Version);
            var shortOnes = valid.Where(data => !Tokens.Spell(codec.Decode(data, codec.Make())).Split('"').Where((_, i) => i % 2 == 1).Any(text => text.Length > 256)).ToList();
            Check.Steady(codec.Name, () =>
            {
                foreach (var data in shortOnes)
                {
                    used = codec.Decode(data, used, ref spares);
                    writer.Reset();
                    codec.Write(writer, used);
                    copies?.CopyFrom(used);
                }
            });
        }

        private static void Expect(Tokens tokens, Func<T> work)
        {
            if (tokens.Is("refused"))
            {
                Check.Refused(() => work());
                return;
            }
            var got = work();
            if (!tokens.Is("accepted"))
            {
                Check.Same(tokens.Value(typeof(T)), got);
            }
        }

        private void Encode(T sent, Tokens tokens)
        {
            if (tokens.Is("refused"))
            {
                Check.Refused(() => codec.Encode(sent));
                return;
            }
            var want = tokens.Bytes();
            Check.Same(want, codec.Encode(sent));
            valid.Add(want);
        }
    }

    internal interface ICopies<in T>
    {
        void Keep(T value);

        void CopyFrom(T value);
    }

    // Copies of a value must equal it, and must stay so when it is decoded into again.
    internal sealed class Copies<T> : ICopies<T>
        where T : PkObject<T>, new()
    {
        private readonly T reused = new T();
        private T clone = new T();
        private string kept = Tokens.Spell(new T());

        public void Keep(T value)
        {
            Check.Same(new[] { kept, kept }, new[] { Tokens.Spell(clone), Tokens.Spell(reused) });
            clone = value.Clone();
            reused.CopyFrom(value);
            kept = Tokens.Spell(clone);
            Check.Same(clone, reused);

            // A RoughList is copied through its translator, which halves each level.
            string WithoutLevels(T v) => Regex.Replace(Tokens.Spell(v), @"(?<=RoughList\(\[[\d,]*)\d+", "level");
            Check.Same(WithoutLevels(value), WithoutLevels(clone));
        }

        public void CopyFrom(T value) => reused.CopyFrom(value);
    }

    internal sealed class World<TKey, T> : ISubject
        where TKey : notnull
    {
        private readonly PkWorld<TKey, T> world;
        private readonly List<(string Change, string Entity)> events = new List<(string, string)>();
        private readonly ReplicaPacketWalker packet = new ReplicaPacketWalker();
        private ulong applied;

        public World(PkWorld<TKey, T> world)
        {
            this.world = world;
            world.Added += (_, e) => events.Add(("added", Tokens.Spell(e)));
            world.Changed += (_, e) => events.Add(("changed", Tokens.Spell(e)));
            world.Removed += (_, e) => events.Add(("removed", Tokens.Spell(e)));
            world.Applied += tick => applied += tick == world.Tick ? 1UL : 0;
        }

        public void Run(string verb, Tokens tokens)
        {
            try
            {
                if (verb == "model")
                {
                    UseModel(tokens);
                }
                else
                {
                    ReceivePacket(tokens);
                }
            }
            catch (PkException error) when (verb == "forgery" && error.Detail.EndsWith("its base left out", StringComparison.Ordinal))
            {
            }
        }

        public void Finish()
        {
        }

        private void UseModel(Tokens tokens)
        {
            var (fingerprint, id, data) = (tokens.Number<ulong>(), tokens.Number<uint>(), tokens.Bytes());
            void Use() => ((PkLearningWorld<TKey, T>)world).Use(fingerprint, id, data);
            if (tokens.Is("refused"))
            {
                Check.Refused(Use);
            }
            else
            {
                Use();
            }
        }

        private void ReceivePacket(Tokens tokens)
        {
            packet.Decode(tokens.Bytes());
            ulong[] ack = { tokens.Number<ulong>(), tokens.Number<ulong>(), tokens.Number<ulong>() };
            events.Clear();
            if (tokens.Is("refused"))
            {
                Check.Refused(Receive);
            }
            else
            {
                Receive();
                Check.Same(new[] { tokens.Number<int>(), tokens.Number<int>() }, new[] { events.Count, world.Entities.Count });
            }
            foreach (var (change, entity) in events)
            {
                Check.Same(new object[] { tokens.Next(), tokens.Number<uint>(), Tokens.Spell(tokens.Value(typeof(T))) }, new object[] { change, world.Tick, entity });
            }
            Check.Same(ack, new[] { world.Ack.Seq, world.Ack.Missed, applied });
        }

        private void Receive() => world.Receive(packet.Sender, packet.Seq, packet.Back, packet.Coding, packet.Tick, packet.Data);
    }
}
