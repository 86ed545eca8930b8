using System;
using System.Globalization;
using System.Net.Http;
using System.Threading.Tasks;

namespace Corpus
{
    // Prints how each call of calls_test.go fails.
    internal static class Calls
    {
        private static async Task Main(string[] args)
        {
            using var http = new HttpClient();
            for (int i = 0; i < int.Parse(args[1], CultureInfo.InvariantCulture); i++)
            {
                try
                {
                    await new ShopClient(http, $"{args[0]}/{i}") { MaxReply = 1000 }.BuyAsync(new Order());
                }
                catch (PkException error)
                {
                    Console.WriteLine($"{i} {error.Kind.ToString().ToLowerInvariant()} {error.Code}");
                }
            }

            using var hasty = new HttpClient { Timeout = TimeSpan.FromSeconds(2) };
            try
            {
                await new ShopClient(hasty, args[0] + "/stall").BuyAsync(new Order());
            }
            catch (TaskCanceledException)
            {
                Console.WriteLine("timed out");
            }
        }
    }
}
